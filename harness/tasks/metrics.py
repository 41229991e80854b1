"""The measures that tasks share. Scores are percentages."""

from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from harness.components import Floats

Booleans = NDArray[np.bool_]


def f1(hits: float, predicted: float, actual: float) -> float:
    return 200 * hits / (predicted + actual) if hits else 0.0


def binary_f1(predicted: Booleans, actual: Booleans) -> float:
    return f1(int((predicted & actual).sum()), int(predicted.sum()), int(actual.sum()))


def roc_auc(scores: Floats, actual: Booleans) -> float | None:
    """None if only one class is present."""
    positives, negatives = int(actual.sum()), int((~actual).sum())
    if not positives or not negatives:
        return None
    wins = _ranks(scores)[actual].sum() - positives * (positives + 1) / 2
    return float(100 * wins / (positives * negatives))


def spearman(scores: Floats, grades: Floats) -> float | None:
    """None if the grades are all alike. Constant scores get 0, so they cannot dodge a topic."""
    if np.ptp(grades) == 0:
        return None
    return float(100 * np.corrcoef(_ranks(scores), _ranks(grades))[0, 1]) if np.ptp(scores) else 0.0


def mean_metrics(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """The mean of each metric over the parts that have it."""
    return {name: fmean(values) for name, values in _by_name(parts).items()}


def spread_metrics(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """The sample standard deviation of each metric that several parts have."""
    return {name: stdev(values) for name, values in _by_name(parts).items() if len(values) > 1}


def _by_name(parts: Iterable[Mapping[str, float]]) -> dict[str, list[float]]:
    values: dict[str, list[float]] = {}
    for part in parts:
        for name, value in part.items():
            values.setdefault(name, []).append(value)
    return values


def bootstrap_interval(units: Floats, statistic: Callable[[Floats], float]) -> tuple[float, float] | None:
    """The 95% percentile interval of a statistic, resampling the rows of `units`."""
    if len(units) < 2:
        return None
    generator = np.random.default_rng(0)
    draws = [statistic(generator.choice(units, len(units))) for _ in range(5000)]
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)


def _ranks(values: Floats) -> Floats:
    # Imported here because it takes most of a second, which `harness --help` should not.
    from scipy.stats import rankdata

    return np.asarray(rankdata(values))
