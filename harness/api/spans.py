"""Character spans, in which compressions are expressed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.api.errors import HarnessError

Span = tuple[int, int]
"""The characters `text[start:end]`."""


def character_mask(spans: Sequence[Span], length: int) -> NDArray[np.bool_]:
    mask = np.zeros(length, dtype=bool)
    for start, end in spans:
        mask[start:end] = True
    return mask


def kept_tokens(offsets: NDArray[np.integer], spans: Sequence[Span]) -> NDArray[np.bool_]:
    """Which tokens have a character in any of the spans."""
    before = np.concatenate([[0], character_mask(spans, int(offsets.max(initial=0))).cumsum()])
    return np.asarray(before[offsets[:, 1]] > before[offsets[:, 0]])


def kept_spans(text: str, spans: Sequence[Span]) -> list[Span]:
    """A compression in normal form: ordered, joined across white space, and never empty."""
    joined: list[Span] = []
    for start, end in sorted((int(start), int(end)) for start, end in spans):
        if not 0 <= start <= end <= len(text):
            raise HarnessError(f"The kept span ({start}, {end}) is outside a text of {len(text)} characters.")
        if not text[start:end].strip():
            continue
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    return joined or [(0, len(text))]


def kept_text(text: str, spans: Sequence[Span]) -> str:
    """A compression as text, with a space where something was deleted."""
    return " ".join(text[start:end].strip() for start, end in kept_spans(text, spans))
