"""Scoring predicted argument graphs. Counts are pooled over comments."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence, Set
from statistics import fmean
from typing import Any

import numpy as np

from harness.components import Floats
from harness.graphs import ArgumentGraph, Link
from harness.results.schema import Scores
from harness.tasks.metrics import bootstrap_interval, f1

_FAR = 5


def graph_f1(predicted: Sequence[ArgumentGraph], gold: Sequence[ArgumentGraph]) -> tuple[float, float]:
    """Link F1, and the mean F1 of the types in `gold`: for a predictor to choose epochs and thresholds by."""
    types = sorted({str(each.type) for graph in gold for each in graph.propositions})
    links, *by_type = (f1(*row) for row in _counts(predicted, gold, types).sum(axis=0).tolist())
    return links, fmean(by_type or [0])


def score_graphs(
    predicted: Sequence[ArgumentGraph],
    gold: Sequence[ArgumentGraph],
    types: Sequence[str],
    rare: Sequence[str],
) -> Scores:
    def headline(counts: Floats) -> dict[str, float]:
        links, *by_type = (f1(*row) for row in counts.sum(axis=0).tolist())
        common = fmean(score for name, score in zip(types, by_type, strict=True) if name not in rare)
        return {
            "average_f1": (links + common) / 2,
            "link_f1": links,
            "common_type_f1": common,
            "type_f1": fmean(by_type),
            "published_average_f1": (links + fmean(by_type)) / 2,
        } | {f"type_f1_{name}": score for name, score in zip(types, by_type, strict=True)}

    counts = _counts(predicted, gold, types)
    (hits, guessed, actual), *by_type = counts.sum(axis=0).tolist()
    metrics = headline(counts) | {
        "link_precision": 100 * hits / max(guessed, 1),
        "link_recall": 100 * hits / max(actual, 1),
        "micro_type_f1": f1(*map(sum, zip(*by_type, strict=True))),
        "weighted_type_f1": sum(f1(*row) * row[2] for row in by_type)
        / max(sum(row[2] for row in by_type), 1),
    }
    if any(link.type for graph in predicted for link in graph.links):
        by_label = _link_groups(predicted, gold, lambda link: link.type)
        metrics |= {f"link_f1_{label}": group["f1"] for label, group in by_label.items() if group["gold"]}
    details: dict[str, Any] = {
        "confusion": _confusion(predicted, gold, types),
        "links_by_distance": _link_groups(predicted, gold, _distance),
    }
    interval = bootstrap_interval(counts, lambda drawn: headline(drawn)["average_f1"])
    return Scores(metrics=metrics, interval=interval, details=details)


def _counts(
    predicted: Sequence[ArgumentGraph], gold: Sequence[ArgumentGraph], types: Sequence[str]
) -> Floats:
    """Shape (comments, 1 + types, 3): hits, predicted and actual, for the links and then each type."""

    def items(graph: ArgumentGraph) -> list[Set[Hashable]]:
        typed = list(enumerate(graph.propositions))
        links = {(link.source, link.target) for link in graph.links}
        return [links, *({i for i, each in typed if each.type == name} for name in types)]

    rows = [
        [(len(a & b), len(a), len(b)) for a, b in zip(items(ours), items(theirs), strict=True)]
        for ours, theirs in zip(predicted, gold, strict=True)
    ]
    return np.array(rows, dtype=float).reshape(len(gold), 1 + len(types), 3)


def _distance(link: Link) -> str:
    steps = link.target - link.source
    if abs(steps) < _FAR:
        return f"{steps:+d}"
    return f"+{_FAR} or more" if steps > 0 else f"-{_FAR} or less"


def _link_groups(
    predicted: Sequence[ArgumentGraph], gold: Sequence[ArgumentGraph], group: Callable[[Link], str | None]
) -> dict[str, dict[str, float]]:
    ours, theirs = (
        {(group(link), i, link.source, link.target) for i, graph in enumerate(graphs) for link in graph.links}
        for graphs in (predicted, gold)
    )
    hits, guessed, actual = (Counter(item[0] for item in each) for each in (ours & theirs, ours, theirs))
    return {
        name: {
            "f1": f1(hits[name], guessed[name], actual[name]),
            "predicted": guessed[name],
            "gold": actual[name],
        }
        for name in sorted(filter(None, guessed + actual))
    }


def _confusion(
    predicted: Sequence[ArgumentGraph], gold: Sequence[ArgumentGraph], types: Sequence[str]
) -> dict[str, dict[str, int]]:
    """Counts by gold type, then by predicted type."""
    pairs = Counter(
        (actual.type, guess.type)
        for ours, theirs in zip(predicted, gold, strict=True)
        for guess, actual in zip(ours.propositions, theirs.propositions, strict=True)
    )
    return {actual: {guess: pairs[actual, guess] for guess in types} for actual in types}
