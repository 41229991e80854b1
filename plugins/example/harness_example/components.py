"""One of each component."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness import ArgumentGraph, Floats, Link, Span
from harness_plugins import TorchEncoder


class Trigrams(TorchEncoder):
    """A fixed random vector for each byte and the two before it."""

    def load(self) -> tuple[Any, Any]:
        from harness_example.network import TrigramNetwork, byte_tokenizer

        return TrigramNetwork(), byte_tokenizer()


class LongWords:
    """Keeps the words of five letters or more."""

    def compress(self, texts: Sequence[str]) -> list[list[Span]]:
        return [[word.span() for word in re.finditer(r"\w{5,}", text)] for text in texts]


class MaxPooler:
    """The largest weighted value in each dimension."""

    def pool(self, vectors: Floats, weights: Floats) -> Any:
        return (vectors * weights[:, None]).max(axis=0)


class FirstIsClaim:
    """All propositions support the first, and each has the type that is commonest in its role."""

    def fit(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None:
        roles = (slice(0, 1), slice(1, None))
        counts = [Counter(p.type for graph in train for p in graph.propositions[role]) for role in roles]
        self._types = [(count or counts[0]).most_common(1)[0][0] for count in counts]

    def predict(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        return [
            replace(
                graph,
                propositions=tuple(
                    replace(p, type=self._types[i > 0]) for i, p in enumerate(graph.propositions)
                ),
                links=tuple(Link(index, 0) for index in range(1, len(graph.propositions))),
            )
            for graph in graphs
        ]
