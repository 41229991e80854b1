"""The measures of matching key points, and of finding them."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats
from harness.api.scores import Evidence

MATCHING = ("strict_map", "relaxed_map", "uncorrected_strict", "uncorrected_relaxed")
DISCOVERY = ("adjusted_rand", "one_sided", "covered", "points")

RIGHT, WRONG, UNDECIDED = range(3)
OUTCOMES = {True: RIGHT, False: WRONG, None: UNDECIDED}


def ranking_evidence(scores: Floats, outcomes: NDArray[np.integer], groups: NDArray[np.integer]) -> Evidence:
    """A unit is an argument. Its one count stands at its rank within its group, and at its outcome."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    units = np.zeros((len(scores), len(scores), len(OUTCOMES)))
    for own in members:
        ranked = own[np.argsort(-scores[own], kind="stable")]
        # Ties share a rank, as in scikit-learn, but not across the end of the half that counts.
        is_new = np.r_[True, np.diff(scores[ranked]) != 0] | (np.arange(len(own)) == len(own) // 2)
        units[ranked, own[is_new.cumsum() - 1], outcomes[ranked]] = 1

    def measure(sums: Floats) -> dict[str, Floats]:
        counts = sums.reshape(*sums.shape[:-1], len(scores), len(OUTCOMES))
        found = [average_precisions(counts[..., own, :]) for own in members]
        return {name: np.mean([group[name] for group in found], axis=0) for name in MATCHING}

    return Evidence(units.reshape(len(scores), -1), measure, groups)


def average_precisions(counts: Floats) -> dict[str, Floats]:
    """Of a group's better half. `counts` is (..., ranks, outcomes), with the best rank first."""
    sizes = counts.sum(axis=-1)
    half = np.floor(sizes.sum(axis=-1) / 2 + 1e-9)
    kept_so_far = np.minimum(sizes.cumsum(axis=-1), half[..., None])
    share_kept = np.diff(kept_so_far, prepend=0) / sizes.clip(min=1e-9)
    found = {}
    for name, right in (("strict", counts[..., RIGHT]), ("relaxed", sizes - counts[..., WRONG])):
        hits = right * share_kept
        precisions = 100 * (hits * hits.cumsum(axis=-1) / kept_so_far.clip(min=1e-9)).sum(axis=-1)
        # Dividing by the half is the organisers' correction: average precision times the share that is right.
        found[f"{name}_map"] = precisions / half.clip(min=1)
        found[f"uncorrected_{name}"] = precisions / hits.sum(axis=-1).clip(min=1e-9)
    return found


def grouping_metrics(
    assigned: Sequence[Hashable | None], gold: Sequence[Sequence[str]], stances: Sequence[str]
) -> dict[str, float]:
    """On one topic, from each argument's point or None, its experts' key points, and its stance."""
    from sklearn.metrics import adjusted_rand_score

    numbers = {point: number for number, point in enumerate({*assigned} - {None})}
    single = [index for index, points in enumerate(gold) if len(points) == 1]
    # An unassigned argument is a group of its own.
    groups = [numbers.get(assigned[index], -1 - index) for index in single]
    sides = Counter((point, side) for point, side in zip(assigned, stances, strict=True) if point is not None)
    on_majority_side = sum(max(sides[point, side] for side in set(stances)) for point in numbers)
    return {
        "adjusted_rand": 100 * adjusted_rand_score([gold[index][0] for index in single], groups),
        "one_sided": 100 * on_majority_side / max(sides.total(), 1),
        "covered": 100 * sides.total() / len(assigned),
        "points": len(numbers),
    }
