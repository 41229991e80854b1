import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from harness import LabelledPair, Pair
from harness.kinds.similarity.tasks.graded import GradedTask
from harness.statistics.resampling import p_values

GRADES = np.random.default_rng(0).integers(0, 6, 180).astype(float)
TASK = GradedTask(
    "t", [LabelledPair(Pair(str(i), "", "abc"[i // 60]), g > 2, g) for i, g in enumerate(GRADES.tolist())]
)
NOISY = GRADES + np.random.default_rng(1).normal(scale=2, size=180).round()


class Lookup:
    def __init__(self, *alternatives):
        self.alternatives = np.array(alternatives)
        self.grid = [{"choice": index} for index in range(len(alternatives))]

    def score_grid(self, pairs):
        return self.alternatives[:, [int(pair.first) for pair in pairs]]


def test_correlations_agree_with_scipy_at_the_point_chosen_on_dev():
    predictions = TASK.predict(lambda: Lookup(-NOISY, NOISY), "test")
    assert predictions.tuned == [{"choice": 1}] * 3
    result = TASK.score(predictions.rows, "test")
    for name, oracle in (("spearman", spearmanr), ("pearson", pearsonr)):
        expected = [
            100 * oracle(*topic).statistic
            for topic in zip(*np.reshape([NOISY, GRADES], (2, 3, 60)), strict=True)
        ]
        assert [fold[name] for fold in result.folds] == pytest.approx(expected)
        assert result.metrics[name] == pytest.approx(np.mean(expected))
    assert result.interval[0] < result.metrics["spearman"] < result.interval[1]


def test_a_systems_scale_makes_no_difference_and_constant_scores_get_nothing():
    rows = [TASK.predict(lambda s=s: Lookup(s), "test").rows for s in (NOISY, 100 * NOISY + 7, 0 * NOISY)]
    assert p_values(*([TASK.evidence(own, "test")] for own in rows[:2])) == {"spearman": 1, "pearson": 1}
    assert TASK.score(rows[2], "test").metrics == {"spearman": 0, "pearson": 0}


@pytest.mark.parametrize("split", ["dev", "test"])
def test_a_supervised_scorer_never_learns_from_its_test_topic(split):
    built = []

    class Spy:
        def fit(self, train, dev):
            self.learned = {example.pair.topic for example in (*train, *dev)}
            built.append(self)

        def score(self, pairs):
            self.new = {pair.topic for pair in pairs} - self.learned
            return np.zeros(len(pairs))

    assert TASK.predict(Spy, split).supervised
    assert [spy.learned for spy in built] == [{"b", "c"}, {"a", "c"}, {"a", "b"}]
    assert [spy.new for spy in built] == [{topic} if split == "test" else set() for topic in "abc"]
