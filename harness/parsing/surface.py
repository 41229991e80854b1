"""What can be read off a comment's text without a model: cue words, sentences and shared words."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.api.argument_graphs import ArgumentGraph
from harness.api.components import Floats

_CUES = {
    "conclusion": r"therefore|thus|hence|consequently|accordingly|as a result|that is why|this is why|so",
    "reason": r"because|since|due to|given that|after all|for example|for instance|otherwise|in fact|as",
    "thesis": r"i (?:think|believe|feel|agree|suggest|support)|in my (?:opinion|view)|in short|all in all",
    "contrast": r"however|but|although|though|yet|while|whereas|nevertheless|on the other hand|despite",
    "addition": r"also|furthermore|moreover|in addition|additionally|besides|and|first|second|finally",
    "obligation": r"should|must|ought|needs? to|please",
    "modal": r"would|could|might|may|can|will",
    "first_person": r"i|me|my|mine|myself",
    "past": r"was|were|had|did|\w{3,}ed",
}
_PATTERNS = {name: re.compile(rf"\b(?:{words})\b") for name, words in _CUES.items()}
# CDCP writes each web address as __URL__.
_WEB_ADDRESS = re.compile(r"__url__|https?://\S+|\bwww\.\S+")
_SENTENCE_END = re.compile(r"[.!?]+[\"')\u201d]*(?=\s|$)|\n")

CUES = tuple(_CUES)


@dataclass(frozen=True)
class Surface:
    texts: list[str]
    """Each proposition's, in lower case."""
    words: list[list[str]]
    content: list[set[str]]
    """The beginnings of the words that are no stop words. They stand in for nouns."""
    sentences: NDArray[np.integer]
    """(n, 2): the numbers of the sentences in which each proposition starts and ends."""

    @classmethod
    def of(cls, graph: ArgumentGraph, stop_words: Collection[str] | None = None) -> "Surface":
        stop_words = cls.stop_words() if stop_words is None else stop_words
        raw = [graph.text[span.start : span.end] for span in graph.propositions]
        edges = [
            (span.end - len(text.lstrip()), span.start + len(text.rstrip()) - 1)
            for span, text in zip(graph.propositions, raw, strict=True)
        ]
        ends = [match.end() for match in _SENTENCE_END.finditer(graph.text)]
        texts = [text.strip().lower() for text in raw]
        words = [re.findall(r"\w+|[^\w\s]", text) for text in texts]
        content = [{w[:5] for w in own if len(w) > 2 and w not in stop_words} for own in words]
        return cls(texts, words, content, np.searchsorted(ends, edges, side="right"))

    @staticmethod
    def stop_words() -> frozenset[str]:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)

    def cues(self) -> NDArray[np.bool_]:
        """(n, cues): which classes of cue each proposition holds."""
        return np.array([[bool(cue.search(text)) for cue in _PATTERNS.values()] for text in self.texts])

    def propositions(self) -> Floats:
        """(n, PROPOSITION_FEATURES), each between 0 and about 1."""
        count, (first, last) = len(self.texts), self.sentences.T
        index = np.arange(count)
        continues = np.r_[False, first[1:] == last[:-1]]
        addresses = [sum(map(len, _WEB_ADDRESS.findall(text))) / max(len(text), 1) for text in self.texts]
        columns = [
            addresses,
            np.array(addresses) > 0,
            np.log1p([len(words) for words in self.words]) / 4,
            index == 0,
            index == count - 1,
            index / count,
            np.full(count, np.log(count) / 3),
            continues,
            np.r_[continues[1:], False],
            last > first,
            np.minimum(last - first, 4) / 4,
            [text.endswith("?") for text in self.texts],
            [bool(re.search(r"\d", text)) for text in self.texts],
            *([bool(cue.match(text)) for text in self.texts] for cue in _PATTERNS.values()),
        ]
        return np.hstack([np.array(columns, dtype=np.float32).T, self.cues()])

    def same_sentence(self) -> NDArray[np.bool_]:
        first, last = self.sentences.T
        return np.asarray((first[:, None] <= last) & (first <= last[:, None]))

    def content_matrix(self) -> Floats:
        """(n, distinct content words)"""
        distinct: Sequence[str] = sorted(set().union(*self.content))
        return np.array([[word in own for word in distinct] for own in self.content], dtype=np.float32)

    def pairs(self) -> Floats:
        """(n, n, PAIR_FEATURES), each between 0 and 1."""
        matrix = self.content_matrix()
        shared, sizes = matrix @ matrix.T, matrix.sum(axis=1)
        first, last = self.sentences.T
        columns = [
            self.same_sentence(),
            (first[:, None] == last + 1) | (first == last[:, None] + 1),
            shared > 0,
            np.minimum(shared, 5) / 5,
            shared / (1 + sizes[:, None]),
            shared / (1 + sizes),
        ]
        return np.stack(columns, axis=-1, dtype=np.float32)


PROPOSITION_FEATURES = 13 + 2 * len(_CUES)
PAIR_FEATURES = 6
