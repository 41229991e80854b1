"""The words that compressors keep or delete, and their ties to tokens and to written compressions."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats
from harness.api.spans import Span

_WORD = re.compile(r"\w+|[^\w\s]")
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
# What a match is worth. Following straight on from the last only breaks ties.
_WORD_GAIN, _MARK_GAIN, _RUN_GAIN = 1000, 10, 1
_LONGEST_COMPOUND = 8
_SPACE, _LETTER, _PUNCTUATION = range(3)


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def align(sentence: str, compression: str) -> list[Span]:
    """The words of the sentence that a written compression keeps.

    As many as possible are matched in order, so a repeated word counts only where it was kept. Case and
    the punctuation inside a word do not matter, and invented words match nothing.
    """
    spans, written = word_spans(sentence), word_spans(compression)
    places = defaultdict(list)
    for key, start, end in _readings(compression, written):
        places[key].append((start, end))
    ending: dict[int, list[tuple[int, int, int, int]]] = defaultdict(list)
    for key, start, end in _readings(sentence, spans):
        gain = _WORD_GAIN if key[0].isalnum() else _MARK_GAIN
        ending[end] += [(start, other_start, other_end, gain) for other_start, other_end in places[key]]

    # Over the first i words and the first j written ones: the best total, and the best that ends in a match.
    best = np.zeros((len(spans) + 1, len(written) + 1), dtype=np.int32)
    matched: dict[Span, tuple[int, Span, bool]] = {}
    for i in range(1, len(spans) + 1):
        best[i] = best[i - 1]
        for start, other_start, j, gain in ending[i]:
            before = (start, other_start)
            run = matched[before][0] + _RUN_GAIN if before in matched else -1
            total = max(run, int(best[before])) + gain
            if (i, j) not in matched or total > matched[i, j][0]:
                matched[i, j] = (total, before, run > best[before])
                best[i, j] = max(best[i, j], total)
        np.maximum.accumulate(best[i], out=best[i])

    kept: list[Span] = []
    (i, j), in_run = (len(spans), len(written)), False
    while in_run or best[i, j]:
        if not in_run and best[i - 1, j] == best[i, j]:
            i -= 1
        elif not in_run and best[i, j - 1] == best[i, j]:
            j -= 1
        else:
            _, before, in_run = matched[i, j]
            kept[:0] = spans[before[0] : i]
            i, j = before
    return kept


def _readings(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, int, int]]:
    """Each word as it is, and compounds such as "e-mail" by their letters alone, with their ranges."""
    words = [unicodedata.normalize("NFKC", text[a:b]).translate(_PLAIN_MARKS).casefold() for a, b in spans]
    for start, word in enumerate(words):
        yield word, start, start + 1
        letters = word
        for end in range(start + 1, min(start + _LONGEST_COMPOUND, len(spans)) if word.isalnum() else 0):
            if spans[end][0] != spans[end - 1][1]:
                break
            if words[end].isalnum():
                letters += words[end]
                yield letters, start, end + 1


def owners(spans: NDArray[np.integer], length: int) -> NDArray[np.int64]:
    """For each character, the index of the last of the ordered spans that holds it, or -1."""
    indices = np.flatnonzero(spans[:, 1] > spans[:, 0])
    if not len(indices):
        return np.full(length, -1)
    characters = np.arange(length)
    found = indices[np.searchsorted(spans[indices, 0], characters, side="right") - 1]
    return np.where((spans[found, 0] <= characters) & (characters < spans[found, 1]), found, -1)


def kept_words(text: str, offsets: NDArray[np.integer], chances: Floats, threshold: float) -> list[Span]:
    """The words whose tokens, on average over their characters, are likelier kept than the threshold."""
    before = np.r_[0, np.append(chances, 0.0)[owners(offsets, len(text))].cumsum()].tolist()
    return [(a, b) for a, b in word_spans(text) if before[b] - before[a] > threshold * (b - a)]


def character_layout(texts: Sequence[str], offsets: NDArray[np.integer]) -> dict[str, NDArray[np.int64]]:
    """Each character's token and word, as `owners` and `word_spans` give them, for a whole padded batch.

    Both have the shape (texts, characters), and count from 1 so that 0 is none, like padding.
    """
    lengths = np.fromiter(map(len, texts), np.int64)
    # One more than there are characters, so that no array is empty and each word has a place.
    places = np.arange(lengths.max() + 1)
    codes = np.array(texts, f"U{len(places)}").view(np.uint32).reshape(len(texts), -1)
    classes = _character_classes().take(codes) * (places < lengths[:, None])
    starts_word = classes != _SPACE
    starts_word[:, 1:] &= (classes[:, 1:] != _LETTER) | (classes[:, :-1] != _LETTER)

    rows, columns = np.nonzero(offsets[..., 1] > offsets[..., 0])
    latest = np.zeros(codes.shape, np.int64)
    np.maximum.at(latest.ravel(), rows * len(places) + offsets[rows, columns, 0], columns + 1)
    np.maximum.accumulate(latest, axis=1, out=latest)
    ends = np.take_along_axis(np.pad(offsets[..., 1], ((0, 0), (1, 0))), latest, axis=1)
    return {
        "character_tokens": latest * (places < ends),
        "character_words": starts_word.cumsum(axis=1, dtype=np.int64) * (classes != _SPACE),
    }


@cache
def _character_classes() -> NDArray[np.uint8]:
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    classes = np.full(len(characters), _PUNCTUATION, np.uint8)
    classes[np.strings.isalnum(characters) | (characters == "_")] = _LETTER
    classes[np.strings.isspace(characters)] = _SPACE
    return classes
