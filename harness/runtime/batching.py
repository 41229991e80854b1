"""Grouping work so that it is fast, and its memory is bounded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence


def equal_length_batches(lengths: Sequence[int], budget: int = 1024) -> list[list[int]]:
    """Indices in batches of at most `budget` tokens, or of one item that exceeds it.

    A batch holds one length only. Nothing is spent on padding, and no result depends on its neighbours.
    """
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    batches = []
    for length, indices in by_length.items():
        size = max(1, budget // max(1, length))
        batches += [indices[start : start + size] for start in range(0, len(indices), size)]
    return batches


def text_chunks(texts: Iterable[str], characters: int = 400_000) -> list[list[str]]:
    """The distinct texts, like lengths together, in chunks whose token vectors fit in the memo."""
    chunks: list[list[str]] = []
    room = 0
    for text in sorted(dict.fromkeys(texts), key=len):
        if len(text) > room or not chunks:
            chunks.append([])
            room = characters
        chunks[-1].append(text)
        room -= len(text)
    return chunks
