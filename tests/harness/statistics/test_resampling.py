from itertools import product

import numpy as np
import pytest
from scipy import stats

from harness.api.scores import Evidence
from harness.statistics.metrics import f1_of_counts
from harness.statistics.resampling import holm, intervals, p_values


def mean_of(values, strata=None):
    units = np.column_stack([values, np.ones(len(values))])
    return Evidence(units, lambda sums: {"mean": sums[..., 0] / sums[..., 1]}, strata)


def f1_at(recall, actual, generator):
    hits = generator.binomial(actual, recall)
    counts = np.column_stack([hits, hits + generator.poisson(1, len(actual)), actual])
    return Evidence(counts, lambda sums: {"f1": f1_of_counts(*np.moveaxis(sums, -1, 0))})


def test_an_interval_agrees_with_scipy():
    values = np.random.default_rng(0).exponential(size=40)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=1).confidence_interval
    assert intervals([mean_of(values)])["mean"] == pytest.approx(tuple(expected), abs=0.03)


def test_an_interval_covers_the_spread_of_seeds():
    assert intervals([mean_of([0.0] * 9), mean_of([1.0] * 9)])["mean"] == (0, 1)


def test_a_difference_is_paired():
    values = np.random.default_rng(0).normal(size=30)
    assert intervals([mean_of(values + 0.1)], less=[mean_of(values)])["mean"] == pytest.approx((0.1, 0.1))


def test_units_are_drawn_within_their_strata():
    assert intervals([mean_of([0, 0, 0, 4], strata=np.array([7, 7, 7, 2]))])["mean"] == (1, 1)


def test_a_p_value_agrees_with_trying_every_swap():
    first, second = np.random.default_rng(0).normal([[0.6], [0]], size=(2, 10))
    gaps = np.abs(np.array(list(product((1, -1), repeat=10))) @ (first - second))
    exact = (gaps >= gaps[0] - 1e-9).mean()
    assert p_values([mean_of(first)], [mean_of(second)])["mean"] == pytest.approx(exact, abs=0.015)
    assert p_values([mean_of(first)], [mean_of(first)])["mean"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(("lead", "least", "most"), [(0, 0.025, 0.075), (0.25, 0.85, 1)])
def test_equal_systems_raise_one_alarm_in_twenty_and_a_real_lead_is_found(lead, least, most):
    generator, alarms = np.random.default_rng(0), []
    for _ in range(100 if lead else 400):
        actual, ease = generator.poisson(5, 28), generator.uniform(0.2, 0.7, 28)
        first, second = f1_at(ease + lead, actual, generator), f1_at(ease, actual, generator)
        alarms.append(p_values([first], [second])["f1"] < 0.05)
    assert least <= np.mean(alarms) <= most


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
