"""Predicted graphs beside the gold ones, for the report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.argument_graphs import ArgumentGraph
from harness.api.examples import Row
from harness.api.tasks import Task
from harness.kinds.structure.task import StructureTask
from harness.results.page.sections import render

_SHOWN = 5
_LEGIBLE = range(3, 9)
"""Counts of propositions."""
_STEP = 44


@dataclass(frozen=True)
class Arcs:
    """Propositions in a row, with an arc from each supporter to what it supports."""

    nodes: list[float]
    arcs: list[tuple[str, bool]]
    """A path, and whether the other graph has the link too."""
    width: float


def arcs(graph: ArgumentGraph, other: ArgumentGraph) -> Arcs:
    nodes = [_STEP * (index + 0.5) for index in range(len(graph.propositions))]
    shared, paths = {(link.source, link.target) for link in other.links}, []
    for link in graph.links:
        start, end = nodes[link.source], nodes[link.target]
        top = 74 - 30 * math.sqrt(abs(end - start) / _STEP)
        paths.append(
            (f"M{start} 74C{start} {top:.0f} {end} {top:.0f} {end} 72", (link.source, link.target) in shared)
        )
    return Arcs(nodes, paths, _STEP * len(nodes))


def graphs_beside_gold(task: Task, name: str, rows: Sequence[Row]) -> str:
    """They are the first that are legible, and not the best."""
    if not isinstance(task, StructureTask):
        return ""
    both = task.beside_gold(rows)
    legible = [
        (gold, predicted) for gold, predicted in both if gold.links and len(gold.propositions) in _LEGIBLE
    ]
    return render(
        Path(__file__).with_suffix(".html"), graphs=(legible or both)[:_SHOWN], name=name, arcs=arcs
    )
