"""Taking out what many comments share word for word, such as a campaign's footer.

A model gives such a passage as much weight as the writer's own words, so it would decide the groups.
"""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from math import ceil

import numpy as np
from numpy.typing import NDArray

from harness.api.spans import Span, character_mask
from harness.tables.writing import printable

log = logging.getLogger(__name__)

Mask = NDArray[np.bool_]

# The shorter a passage, the likelier people write it alike by chance, and the more texts must have it.
_RUN_TEXTS, _SHARE_BY_RUN_LENGTH = 3, {12: 0.01, 25: 0.0}
_SENTENCE_CHARACTERS, _SENTENCE_TEXTS, _SENTENCE_SHARE = 15, 5, 0.02
_PIECE_WORDS = 4
_PASSAGES_SHOWN, _CHARACTERS_SHOWN = 3, 80
_SENTENCE = re.compile(r"(\S.*?(?:[.!?](?= )|\u3002|$)) ?")
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"(?<!\S)[^\s@]*@\S*")


def without_shared(texts: Sequence[str], *, is_reported: bool = True) -> list[str]:
    """Each of the distinct, clean texts without its shared passages.

    A form letter with only a signature or a few words changed stays whole, and so joins its like.
    """
    compared, shared = list(texts), Counter[str]()
    for index, is_shared in _shared_characters(texts):
        text, own = texts[index], _spans(~is_shared)
        shared.update({text[start:end].strip(): 1 for start, end in _spans(is_shared)})
        if any(says_something(text, *span) for span in own):
            compared[index] = " ".join(text[start:end].strip() for start, end in own)
    if shared and is_reported:
        log.warning(
            "Text that many comments share is ignored in those that add words of their own. "
            "--keep-shared lets it count.\n%s",
            "\n".join(_quoted(*found) for found in shared.most_common(_PASSAGES_SHOWN)),
        )
    return compared


def _shared_characters(texts: Sequence[str]) -> Iterator[tuple[int, Mask]]:
    """The index of each text that has a shared passage, and which of its characters are in one."""
    runs = {length: _common_runs(texts, length, share) for length, share in _SHARE_BY_RUN_LENGTH.items()}
    sentences = _common_sentences(texts)
    found: dict[int, list[Span]] = {}
    for index, text in enumerate(texts):
        in_runs = (span for length, common in runs.items() for span in _run_spans(text, common, length))
        if spans := [*in_runs, *_sentence_spans(text, sentences)]:
            found[index] = _spans(character_mask(spans, len(text)))
    # Where a writer changed a word, the stretches beside it may be too short to have been found.
    passages = {texts[index][start:end].strip() for index, spans in found.items() for start, end in spans}
    pieces = {piece for passage in passages for piece in _run_hashes(passage, _PIECE_WORDS).tolist()}
    for index, spans in found.items():
        text = texts[index]
        yield index, character_mask([*spans, *_run_spans(text, pieces, _PIECE_WORDS)], len(text))


def _common_runs(texts: Sequence[str], length: int, share: float) -> set[int]:
    hashes = np.concatenate([np.unique(_run_hashes(text, length)) for text in texts or [""]])
    hashes.sort()
    further = max(_RUN_TEXTS, ceil(share * len(texts))) - 1
    return set(np.unique(hashes[further:][hashes[further:] == hashes[:-further]]).tolist())


def _run_hashes(text: str, length: int) -> NDArray[np.int64]:
    """Of the run of words that starts at each word. As tuples, a large file's would take gigabytes."""
    words = text.split(" ")
    return np.fromiter(map(hash, zip(*(words[start:] for start in range(length)), strict=False)), np.int64)


def _run_spans(text: str, common: Collection[int], length: int) -> list[Span]:
    hashes = _run_hashes(text, length).tolist() if common else []
    if not (firsts := [index for index, run in enumerate(hashes) if run in common]):
        return []
    starts = [0, *accumulate(len(word) + 1 for word in text.split(" "))]
    return [(starts[first], starts[first + length]) for first in firsts]


def _common_sentences(texts: Sequence[str]) -> set[str]:
    counts = Counter(sentence for text in texts for sentence in set(_SENTENCE.findall(text)))
    least = max(_SENTENCE_TEXTS, _SENTENCE_SHARE * len(texts))
    return {found for found, count in counts.items() if count >= least and len(found) >= _SENTENCE_CHARACTERS}


def _sentence_spans(text: str, common: Collection[str]) -> Iterator[Span]:
    sentences = _SENTENCE.finditer(text) if common else ()
    return (found.span() for found in sentences if found[1] in common)


def _spans(mask: Mask) -> list[Span]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def says_something(text: str, start: int, end: int) -> bool:
    """Not if it is a few words within a shared sentence, nor a signature: names, numbers and addresses."""
    words = _WORD.findall(_ADDRESS.sub("", text[start:end]))
    is_inside = text[end : end + 1].islower() or text[:start].rstrip()[-1:].isalpha()
    if is_inside and len(words) < _PIECE_WORDS:
        return False
    return any(not word.istitle() and (len(word) > 2 or not word.isascii()) for word in words)


def _quoted(passage: str, count: int) -> str:
    more = "..." if len(passage) > _CHARACTERS_SHOWN else ""
    return f'  In {count:,}: "{printable(passage[:_CHARACTERS_SHOWN])}{more}"'
