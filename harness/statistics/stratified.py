"""How many in a finite population have a property, from a post-stratified random sample."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

_JEFFREYS = 0.5


class Stratum(NamedTuple):
    size: int
    sampled: int
    positives: int
    """Among those that were sampled."""
    guess: float
    """The share to assume if none was."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    """With `low`, a 95% interval."""


def estimate_total(strata: Sequence[Stratum], known: int = 0) -> Estimate:
    """`known` positives are outside the strata.

    Each stratum's unsampled positives are beta-binomial under Jeffreys' prior, and the interval is from their
    sum. Unlike a normal approximation, that holds where a stratum has few or no positives in the sample.
    """
    from scipy.signal import convolve
    from scipy.stats import betabinom

    total = sum(s.size * (s.positives / s.sampled if s.sampled else s.guess) for s in strata)
    unseen = [max(stratum.size - stratum.sampled, 0) for stratum in strata]
    distributions = [
        betabinom.pmf(np.arange(rest + 1), rest, s.positives + _JEFFREYS, s.sampled - s.positives + _JEFFREYS)
        for s, rest in zip(strata, unseen, strict=True)
    ]
    low, high = np.searchsorted(reduce(convolve, distributions, np.ones(1)).cumsum(), [0.025, 0.975]).tolist()
    positives, negatives = sum(s.positives for s in strata), sum(s.sampled - s.positives for s in strata)
    # Near the ends the prior would rule out that the sample has all there are (Brown et al. 2001).
    low, high = 0 if positives < 2 else low, sum(unseen) if negatives < 2 else high
    most = sum(stratum.size for stratum in strata)
    return Estimate(
        known + total, known + min(positives + low, total), known + max(min(positives + high, most), total)
    )
