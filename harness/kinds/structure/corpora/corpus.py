"""A corpus of argument graphs."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.api.argument_graphs import ArgumentGraph
from harness.storage.hashing import digest


@dataclass(frozen=True)
class GraphCorpus:
    train: Sequence[ArgumentGraph]
    dev: Sequence[ArgumentGraph]
    test: Sequence[ArgumentGraph]
    types: Sequence[str]
    """Those that a prediction may have. None are listed if they are not scored."""
    rare_types: Sequence[str] = ()
    """Types with too few test items for a steady F1."""


def fingerprint(*parts: Sequence[ArgumentGraph]) -> str:
    def fields(graph: ArgumentGraph) -> tuple[object, ...]:
        spans = [(span.start, span.end, span.type) for span in graph.propositions]
        return graph.id, graph.text, spans, [(link.source, link.target, link.type) for link in graph.links]

    return digest([[*map(fields, part)] for part in parts])
