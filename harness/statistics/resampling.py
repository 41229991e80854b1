"""The bootstrap and the paired permutation test, on any result that is a function of sums."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats
from harness.api.scores import Evidence

Interval = tuple[float, float]

LEVEL = 0.05
_DRAWS = 5000
_SWAPS = 10_000
# Draws are made in blocks, so that a corpus of many units needs little memory.
_BLOCK = 250


def intervals(seeds: Sequence[Evidence], less: Sequence[Evidence] = ()) -> dict[str, Interval]:
    """95% percentile intervals on the mean over seeds, or on its lead over `less`.

    Units are drawn once for both systems, and each system's seeds are drawn apart.
    """
    if len(seeds[0].units) < 2:
        return {}
    for_units, for_seeds = np.random.default_rng(0), np.random.default_rng(1)
    blocks = []
    for _ in range(_DRAWS // _BLOCK):
        weights = _draw_units(seeds[0], for_units)
        drawn = _mean_over_drawn_seeds(seeds, weights, for_seeds)
        if less:
            others = _mean_over_drawn_seeds(less, weights, for_seeds)
            drawn = {name: values - others[name] for name, values in drawn.items()}
        blocks.append(drawn)
    bounds = {name: np.percentile([block[name] for block in blocks], [2.5, 97.5]) for name in blocks[0]}
    return {name: (float(low), float(high)) for name, (low, high) in bounds.items()}


def p_values(first: Sequence[Evidence], second: Sequence[Evidence]) -> dict[str, float]:
    """Two-sided, from swapping the systems' results unit by unit. Each system's seeds are pooled."""
    first_units, second_units = (np.mean([seed.units for seed in seeds], axis=0) for seeds in (first, second))
    measure, generator = first[0].measure, np.random.default_rng(0)

    def gaps(swapped: NDArray[np.integer]) -> dict[str, Floats]:
        moved = swapped @ (second_units - first_units)
        one, other = measure(first_units.sum(axis=0) + moved), measure(second_units.sum(axis=0) - moved)
        return {name: np.abs(one[name] - other[name]) for name in one}

    observed = gaps(np.zeros(len(first_units), dtype=int))
    # The observed arrangement counts as one, so that no p-value is zero.
    as_large = dict.fromkeys(observed, 1)
    # With few units, small blocks would spend their time in calls.
    block = _BLOCK * (10 if len(first_units) < _BLOCK else 1)
    for _ in range(_SWAPS // block):
        for name, gap in gaps(generator.integers(2, size=(block, len(first_units)))).items():
            as_large[name] += int((gap >= observed[name] - 1e-9).sum())
    return {name: count / (_SWAPS + 1) for name, count in as_large.items()}


def can_tell(evidence: Evidence, comparisons: int = 1) -> bool:
    """Whether there are enough units for any result at all to be significant."""
    return comparisons * 2 * 0.5 ** len(evidence.units) < LEVEL


def holm(raw: Sequence[float]) -> list[float]:
    """P-values corrected for being several (Holm 1979)."""
    order = np.argsort(raw)
    corrected = np.maximum.accumulate(np.array(raw)[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return [float(value) for value in corrected[np.argsort(order)]]


def _draw_units(evidence: Evidence, generator: np.random.Generator) -> Floats:
    """(block, units): how often each draw took each unit."""
    strata = np.zeros(len(evidence.units), dtype=int) if evidence.strata is None else evidence.strata
    weights = np.zeros((_BLOCK, len(strata)))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        drawn = generator.integers(len(members), size=(_BLOCK, len(members)))
        cells = drawn + len(members) * np.arange(_BLOCK)[:, None]
        weights[:, members] = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)
    return weights


def _mean_over_drawn_seeds(
    seeds: Sequence[Evidence], weights: Floats, generator: np.random.Generator
) -> dict[str, Floats]:
    by_seed = seeds[0].measure(np.stack([weights @ seed.units for seed in seeds]))
    drawn = generator.integers(len(seeds), size=(len(seeds), _BLOCK))
    return {name: np.take_along_axis(values, drawn, axis=0).mean(axis=0) for name, values in by_seed.items()}
