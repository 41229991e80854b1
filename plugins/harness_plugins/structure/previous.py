"""The baseline that needs no model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from harness import ArgumentGraph, HarnessError, Link


class Previous:
    """Each proposition supports the one before it, and has the commonest type."""

    supervised = False

    def __init__(self) -> None:
        self._types: Counter[str | None] = Counter()

    def fit(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None:
        self._types = Counter(span.type for graph in train for span in graph.propositions)

    def predict(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        if not self._types:
            raise HarnessError("It has seen no propositions. Call `fit` first.")
        most_common = self._types.most_common(1)[0][0]
        return [
            replace(
                graph,
                propositions=tuple(replace(span, type=most_common) for span in graph.propositions),
                links=tuple(Link(index, index - 1) for index in range(1, len(graph.propositions))),
            )
            for graph in graphs
        ]
