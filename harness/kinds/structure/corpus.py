"""A corpus of argument graphs."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from harness.api.argument_graphs import ArgumentGraph
from harness.storage.hashing import digest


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
