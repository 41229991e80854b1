"""The F-mean of a threshold, and the search for the best one."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from harness.api.components import Booleans, Floats
from harness.statistics.metrics import f1_of_counts


def f_scores(scores: Floats, similar: Booleans, thresholds: Floats) -> Floats:
    """(2, thresholds): the F1 of the similar class, and of the dissimilar one. Similar means greater."""
    missed, rejected = (
        np.searchsorted(np.sort(scores[wanted]), thresholds, "right") for wanted in (similar, ~similar)
    )
    positives, below = similar.sum(), missed + rejected
    return np.array(
        [
            f1_of_counts(positives - missed, len(scores) - below, positives),
            f1_of_counts(rejected, below, len(scores) - positives),
        ]
    )


def best_threshold(
    groups: Iterable[tuple[ArrayLike, ArrayLike]], thresholds: ArrayLike
) -> tuple[float, float]:
    """The first of the thresholds with the best F-mean, and that F-mean.

    Each group, such as a topic, has its scores and whether each pair is similar. Groups count alike.
    """
    tried = np.asarray(thresholds, dtype=float)
    by_group = [
        f_scores(np.asarray(scores), np.asarray(similar, dtype=bool), tried) for scores, similar in groups
    ]
    # Rounded, so that floating-point noise cannot break a tie.
    f_means = np.mean(by_group, axis=(0, 1)).round(9)
    return float(tried[f_means.argmax()]), float(f_means.max())
