"""The words that the tagger keeps or deletes, and their ties to tokens and to references."""

import re
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from harness import Floats, Span

_WORD = re.compile(r"\w+|[^\w\s]")


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def align(sentence: str, compression: str) -> list[Span]:
    """The words of the sentence that the compression keeps. A repeated word counts only where it was kept."""
    spans = word_spans(sentence)
    words = [sentence[start:end].lower() for start, end in spans]
    kept = [word.lower() for word in _WORD.findall(compression)]
    blocks = SequenceMatcher(None, words, kept, autojunk=False).get_matching_blocks()
    return [span for start, _, size in blocks for span in spans[start : start + size]]


def kept_words(text: str, offsets: NDArray[np.integer], chances: Floats, threshold: float) -> list[Span]:
    """The words whose tokens, on average over their characters, are likelier kept than the threshold."""
    by_character = np.zeros(len(text))
    for (start, end), chance in zip(offsets, chances, strict=True):
        by_character[start:end] = chance
    return [(start, end) for start, end in word_spans(text) if by_character[start:end].mean() > threshold]
