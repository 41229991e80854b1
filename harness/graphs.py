"""The argument graphs that structure predictors read and write."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TypeVar

from harness.files import digest

T = TypeVar("T")


@dataclass(frozen=True)
class Proposition:
    start: int
    end: int
    type: str | None = None


@dataclass(frozen=True)
class Link:
    """The proposition at index `source` supports the one at index `target`."""

    source: int
    target: int
    type: str | None = None


@dataclass(frozen=True)
class ArgumentGraph:
    id: str
    text: str
    propositions: tuple[Proposition, ...]
    links: tuple[Link, ...] = ()

    def unlabelled(self) -> "ArgumentGraph":
        return ArgumentGraph(
            self.id, self.text, tuple(Proposition(p.start, p.end) for p in self.propositions)
        )


@dataclass(frozen=True)
class GraphCorpus:
    train: Sequence[ArgumentGraph]
    dev: Sequence[ArgumentGraph]
    test: Sequence[ArgumentGraph]
    types: Sequence[str]
    rare_types: Sequence[str] = ()
    """Types with too few test items for a steady F1."""


def fingerprint(*parts: Sequence[ArgumentGraph]) -> str:
    return digest([[astuple(graph) for graph in part] for part in parts])


def hold_out(items: Sequence[T]) -> tuple[list[T], list[T]]:
    """Nine tenths, and every tenth."""
    return [item for index, item in enumerate(items) if index % 10], list(items[::10])
