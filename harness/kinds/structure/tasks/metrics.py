"""Scoring predicted argument graphs. Counts are pooled over comments."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence, Set
from statistics import fmean
from typing import Any

import numpy as np

from harness.api.argument_graphs import ArgumentGraph, Link
from harness.api.components import Floats
from harness.api.scores import Evidence, Scores
from harness.statistics.metrics import f1, f1_of_counts
from harness.statistics.resampling import intervals

_FAR = 5


def graph_f1(predicted: Sequence[ArgumentGraph], gold: Sequence[ArgumentGraph]) -> tuple[float, float]:
    """Link F1, and the mean F1 of the types in `gold`: for a predictor to choose epochs and thresholds by."""
    types = sorted({str(span.type) for graph in gold for span in graph.propositions})
    links, *by_type = (f1(*row) for row in _counts(predicted, gold, types).sum(axis=0).tolist())
    return links, fmean(by_type or [0])


def score_graphs(
    predicted: Sequence[ArgumentGraph],
    gold: Sequence[ArgumentGraph],
    types: Sequence[str],
    rare: Sequence[str],
) -> Scores:
    evidence = graph_evidence(predicted, gold, types, rare)
    sums = evidence.units.sum(axis=0)
    (hits, guessed, actual), *by_type = sums.reshape(-1, 3).tolist()
    type_f1s = {f"type_f1_{name}": f1(*row) for name, row in zip(types, by_type, strict=True)}
    metrics = {name: float(value) for name, value in evidence.measure(sums).items()} | {
        "type_f1": fmean(type_f1s.values()),
        "published_average_f1": (f1(hits, guessed, actual) + fmean(type_f1s.values())) / 2,
        **type_f1s,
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
    return Scores(metrics=metrics, interval=intervals([evidence]).get("average_f1"), details=details)


def graph_evidence(
    predicted: Sequence[ArgumentGraph],
    gold: Sequence[ArgumentGraph],
    types: Sequence[str],
    rare: Sequence[str],
) -> Evidence:
    """Rare types are left out, since most draws of the comments would hold none of them."""

    def measure(sums: Floats) -> dict[str, Floats]:
        scores = f1_of_counts(*np.moveaxis(sums.reshape(*sums.shape[:-1], -1, 3), -1, 0))
        links, common = scores[..., 0], scores[..., 1:][..., [t not in rare for t in types]].mean(axis=-1)
        return {"average_f1": (links + common) / 2, "link_f1": links, "common_type_f1": common}

    return Evidence(_counts(predicted, gold, types).reshape(len(gold), -1), measure)


def _counts(
    predicted: Sequence[ArgumentGraph], gold: Sequence[ArgumentGraph], types: Sequence[str]
) -> Floats:
    """Shape (comments, 1 + types, 3): hits, predicted and actual, for the links and then each type."""

    def items(graph: ArgumentGraph) -> list[Set[Hashable]]:
        typed = list(enumerate(graph.propositions))
        links = {(link.source, link.target) for link in graph.links}
        return [links, *({i for i, span in typed if span.type == name} for name in types)]

    rows = [
        [(len(a & b), len(a), len(b)) for a, b in zip(items(prediction), items(reference), strict=True)]
        for prediction, reference in zip(predicted, gold, strict=True)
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
    predicted_links, gold_links = (
        {(group(link), i, link.source, link.target) for i, graph in enumerate(graphs) for link in graph.links}
        for graphs in (predicted, gold)
    )
    hits, guessed, actual = (
        Counter(item[0] for item in links)
        for links in (predicted_links & gold_links, predicted_links, gold_links)
    )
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
        for prediction, reference in zip(predicted, gold, strict=True)
        for guess, actual in zip(prediction.propositions, reference.propositions, strict=True)
    )
    return {actual: {guess: pairs[actual, guess] for guess in types} for actual in types}
