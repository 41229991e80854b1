"""Finding the letters that many people sent, with or without words of their own."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

from harness.kinds.similarity.shared_text import says_something
from harness.parsing.boundaries import sentences

_FEWEST_SENDERS, _FEWEST_WORDS = 3, 15
_LONG_RUN, _SHORT_RUN = 12, 3
"""In words. People seldom write a long run alike by chance. Short runs find the copies that were edited."""
_WORD = re.compile(r"[^\W_]+")

Hashes = NDArray[np.int64]


@dataclass(frozen=True)
class Letter:
    text: str
    own_words: Mapping[str, str]
    """By the text of each sender: the sentences that it adds."""

    @property
    def was_sent_alone(self) -> bool:
        """A footer or a disclaimer never is."""
        return not all(self.own_words.values())

    @property
    def is_most_of_each(self) -> bool:
        return median(map(len, self.own_words.values())) < len(self.text)


def find_letters(copies: Counter[str]) -> Iterator[Letter]:
    """From how often each clean text was sent. No text is in two letters, and their order changes nothing."""
    texts = sorted(text for text in copies if len(_WORD.findall(text)) >= _FEWEST_WORDS)
    senders = np.array([copies[text] for text in texts], dtype=int)
    long_runs, short_runs = _Runs(texts, _LONG_RUN), None
    is_free, is_tried = np.ones(len(texts), bool), np.zeros(len(texts), bool)
    for seed in long_runs.commonest(senders):
        if senders[holders := seed[is_free[seed]]].sum() < _FEWEST_SENDERS or is_tried[holders].all():
            continue
        short_runs = short_runs or _Runs(texts, _SHORT_RUN)
        is_tried[holders] = True
        agreed = short_runs.in_most(holders, senders[holders])
        if len(agreed) + _SHORT_RUN - 1 < _FEWEST_WORDS:
            continue
        shares = short_runs.held(agreed) / len(agreed)
        members = np.flatnonzero(is_free & (shares >= 0.5))
        if senders[members].sum() >= _FEWEST_SENDERS:
            is_free[members] = False
            fullest = texts[max(members, key=lambda n: (shares[n], senders[n], -len(texts[n])))]
            yield _letter(fullest, [texts[member] for member in members], agreed)


class _Runs:
    """Which texts have which runs of words, whatever their capitals and punctuation."""

    def __init__(self, texts: Sequence[str], length: int) -> None:
        self._of_text = [np.unique(_hashes(text, length)) for text in texts]
        hashes = np.concatenate([np.zeros(0, np.int64), *self._of_text])
        order = hashes.argsort(kind="stable")
        self._hashes = hashes[order]
        self._owners = np.arange(len(texts)).repeat([*map(len, self._of_text)])[order]

    def commonest(self, senders: NDArray[np.integer]) -> list[NDArray[np.integer]]:
        """For each run that enough people sent, the texts that have it."""
        _, starts, sizes = np.unique(self._hashes, return_index=True, return_counts=True)
        sent = np.add.reduceat(senders[self._owners], starts) if len(starts) else sizes
        common = zip(
            *(column[sent >= _FEWEST_SENDERS].tolist() for column in (sent, starts, sizes)), strict=True
        )
        groups = {(-count, *self._owners[start : start + size].tolist()) for count, start, size in common}
        return [np.array(group[1:]) for group in sorted(groups)]

    def in_most(self, texts: NDArray[np.integer], senders: NDArray[np.integer]) -> Hashes:
        runs = [self._of_text[text] for text in texts]
        hashes, places = np.unique(np.concatenate(runs), return_inverse=True)
        sent = np.bincount(places, senders.repeat([*map(len, runs)]))
        return np.asarray(hashes[sent > senders.sum() / 2])

    def held(self, runs: Hashes) -> NDArray[np.integer]:
        """How many of them each text has."""
        spans = zip(self._hashes.searchsorted(runs), self._hashes.searchsorted(runs, "right"), strict=True)
        return np.bincount(
            np.concatenate([self._owners[a:b] for a, b in spans]), minlength=len(self._of_text)
        )


def _hashes(text: str, length: int) -> Hashes:
    words = _WORD.findall(text.casefold())
    return np.fromiter(map(hash, zip(*(words[start:] for start in range(length)), strict=False)), np.int64)


def _letter(fullest: str, texts: Sequence[str], agreed: Hashes) -> Letter:
    runs = set(agreed.tolist())

    def is_own(sentence: str) -> bool:
        is_shared = [run in runs for run in _hashes(sentence, _SHORT_RUN).tolist()]
        return sum(is_shared) < 0.4 * len(is_shared) and says_something(sentence, 0, len(sentence))

    words = [*_WORD.finditer(fullest)]
    shared = np.flatnonzero(np.isin(_hashes(fullest, _SHORT_RUN), agreed))
    start, end = words[shared[0]].start(), words[min(shared[-1] + _SHORT_RUN, len(words)) - 1].end()
    stretch = fullest[start : end + (fullest[end : end + 1] in (".", "!", "?"))]
    # What one sender put in the middle, such as a name, is no part of it.
    wording = " ".join(sentence for sentence in _sentences(stretch) if not is_own(sentence)) or stretch
    return Letter(wording, {text: " ".join(filter(is_own, _sentences(text))) for text in texts})


def _sentences(text: str) -> list[str]:
    return [text[span.start : span.end] for span in sentences(text).propositions]
