"""Predicted graphs beside the gold ones, for the report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.argument_graphs import ArgumentGraph
from harness.api.examples import Row
from harness.api.spans import Span
from harness.api.tasks import Task
from harness.kinds.structure.tasks.folded import TreeTask
from harness.kinds.structure.tasks.given import StructureTask
from harness.kinds.structure.tasks.matching import links_by_spans, spans_of, types_by_span
from harness.results.page.sections import render

_SHOWN = 5
_LEGIBLE = range(3, 9)
"""Counts of propositions."""
_STEP = 44


@dataclass(frozen=True)
class Arcs:
    """Propositions in a row, with an arc from each supporter to what it supports."""

    nodes: list[tuple[float, int]]
    """A place, and the number of the span."""
    arcs: list[tuple[str, bool]]
    """A path, and whether the other graph has the link too."""
    width: float


def all_spans(*graphs: ArgumentGraph) -> list[Span]:
    return sorted({span for graph in graphs for span in spans_of(graph)})


def arcs(graph: ArgumentGraph, other: ArgumentGraph) -> Arcs:
    numbers = {span: number for number, span in enumerate(all_spans(graph, other), 1)}
    places = {span: _STEP * (number - 0.5) for span, number in numbers.items()}
    shared, paths = links_by_spans(other), []
    for source, target in links_by_spans(graph):
        start, end = places[source], places[target]
        top = 74 - 30 * math.sqrt(abs(end - start) / _STEP)
        paths.append((f"M{start} 74C{start} {top:.0f} {end} {top:.0f} {end} 72", (source, target) in shared))
    return Arcs([(places[span], numbers[span]) for span in spans_of(graph)], paths, _STEP * len(numbers))


def graphs_beside_gold(task: Task, name: str, rows: Sequence[Row]) -> str:
    """They are the first that are legible, and not the best."""
    if not isinstance(task, StructureTask | TreeTask):
        return ""
    both = task.beside_gold(rows)
    legible = [
        (gold, predicted) for gold, predicted in both if gold.links and len(gold.propositions) in _LEGIBLE
    ]
    helpers = {"arcs": arcs, "all_spans": all_spans, "types_by_span": types_by_span}
    return render(
        Path(__file__).with_suffix(".html"), graphs=(legible or both)[:_SHOWN], name=name, **helpers
    )
