"""The items that systems are given, and the labelled examples that they learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar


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


T = TypeVar("T")


def hold_out(items: Sequence[T]) -> tuple[list[T], list[T]]:
    """Nine tenths, and every tenth."""
    return [item for index, item in enumerate(items) if index % 10], list(items[::10])


Row = dict[str, Any]
