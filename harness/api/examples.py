"""The items that systems are given, and the labelled examples that they learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

Row = dict[str, Any]


T = TypeVar("T")


LONGEST_TEXT = 100_000
"""In characters."""


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    topic: str | None = None


@dataclass(frozen=True)
class LabelledPair:
    pair: Pair
    similar: bool
    grade: float
    """Higher is more alike, on the corpus's own scale."""


@dataclass(frozen=True)
class Compression:
    """A sentence and its reference compression."""

    sentence: str
    compression: str


def hold_out(items: Sequence[T]) -> tuple[list[T], list[T]]:
    """Nine tenths, and every tenth."""
    return [item for index, item in enumerate(items) if index % 10], list(items[::10])


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count`, at even steps, since a corpus is often sorted by its topics or labels."""
    return [items[step * len(items) // count] for step in range(count)] if count < len(items) else [*items]


def trial_texts() -> list[str]:
    """Model-written sentences, from which a kind's contract can make examples to train on."""
    subjects = ("A higher tax", "Cheap parking", "The new tram line", "Homework", "A ban on fireworks")
    verbs = ("clearly helps", "often hurts", "does nothing for", "is unfair to")
    objects = ("small shops", "families with children", "people who work at night", "the old town")
    return [f"{' '.join(words)}." for words in product(subjects, verbs, objects)]
