"""From a comment to a network's inputs, and from its scores back to a graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from harness.api.argument_graphs import ArgumentGraph, Link
from harness.api.components import Floats
from harness.api.errors import UsageError
from harness.parsing.exact import solve
from harness.parsing.greedy import climb
from harness.parsing.problem import Labelling, Potentials, Rules


def check_graph(graph: ArgumentGraph, *, labelled: bool) -> None:
    count = len(graph.propositions)
    for span in graph.propositions:
        if not 0 <= span.start < span.end <= len(graph.text):
            raise UsageError(
                f"Comment {graph.id}: the span ({span.start}, {span.end}) is empty or outside it."
            )
        if labelled and span.type is None:
            raise UsageError(f"Comment {graph.id}: the span ({span.start}, {span.end}) has no type to learn.")
    for link in graph.links if labelled else ():
        if not (0 <= link.source < count and 0 <= link.target < count) or link.source == link.target:
            raise UsageError(f"Comment {graph.id}: {link.source} -> {link.target} joins no two of its spans.")


def token_ranges(graph: ArgumentGraph, offsets: NDArray[np.integer]) -> NDArray[np.int64]:
    """(n, 2): each proposition's tokens, half-open. One that has no token gets the nearest."""
    ranges = []
    for span in graph.propositions:
        inside = np.flatnonzero((offsets[:, 0] < span.end) & (offsets[:, 1] > span.start))
        if not len(inside):
            inside = np.abs(offsets[:, 0] - span.start).argmin(axis=0, keepdims=True)
        ranges.append((int(inside[0]), int(inside[-1]) + 1))
    return np.array(ranges, dtype=np.int64)


def decode(potentials: Potentials, rules: Rules) -> Labelling:
    """The optimum if the problem is within the exact search's bounds, and else the best that was found."""
    found = [climb(potentials, rules), solve(potentials, rules)]
    # Where the types that it chose forbid some links, the greedy search leaves a tree in pieces.
    size = np.count_nonzero if rules.order == "tree" else lambda links: 0
    return max(
        filter(None, found), key=lambda labelling: (size(labelling.links), potentials.score(labelling))
    )


def labelled_graph(
    given: ArgumentGraph,
    labelling: Labelling,
    types: Sequence[str],
    link_types: Sequence[str | None],
    link_scores: Floats | None,
) -> ArgumentGraph:
    """`link_scores` is (n, n, link types). Without it, links have no type."""
    typed = zip(given.propositions, labelling.types, strict=True)
    links = [
        Link(a, b, None if link_scores is None else link_types[link_scores[a, b].argmax()])
        for a, b in np.argwhere(labelling.links).tolist()
    ]
    propositions = tuple(replace(span, type=types[index]) for span, index in typed)
    return replace(given, propositions=propositions, links=tuple(links))
