import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score

from harness import UsageError
from harness.kinds.similarity.corpora.ukp import read_sample
from harness.kinds.similarity.tasks.binary import SimilarityTask

CORPUS = read_sample()
TASK = SimilarityTask("sample", CORPUS)
TOPICS = np.array([example.pair.topic for example in CORPUS.examples])
SIMILAR = np.array([example.similar for example in CORPUS.examples])
GRADES = np.array([example.grade for example in CORPUS.examples])
ROWS = {example.pair: row for row, example in enumerate(CORPUS.examples)}


class Lookup:
    def __init__(self, *alternatives):
        self.alternatives = np.array(alternatives)
        self.grid = [{"choice": index} for index in range(len(alternatives))]

    def score_grid(self, pairs):
        return self.alternatives[:, [ROWS[pair] for pair in pairs]]


def by_topic(measure, topics, *columns):
    return np.mean([measure(*(column[topic == TOPICS] for column in columns)) for topic in topics])


def f_mean(topics, scores, threshold):
    return by_topic(lambda a, b: f1_score(a, b, average="macro"), topics, SIMILAR, scores > threshold)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_protocol_agrees_with_scikit_learn(seed):
    # Scores on the grid itself test that similar means strictly greater.
    noise = np.random.default_rng(seed).integers(0, 14, (2, len(SIMILAR)))
    alternatives = (noise + 5 * SIMILAR) / 20
    predictions = TASK.predict(lambda: Lookup(*alternatives), "test")
    result = TASK.score(predictions.rows, "test")
    for number, fold in enumerate(CORPUS.folds):
        options = [(choice, step / 20) for choice in range(2) for step in range(20)]
        choice, threshold = max(options, key=lambda o: round(f_mean(fold.dev, alternatives[o[0]], o[1]), 9))
        scores, ours = alternatives[choice], result.folds[number]
        assert (predictions.tuned[number], result.tuned[number]) == (
            {"choice": choice},
            {"threshold": threshold},
        )
        assert ours["f_mean"] == pytest.approx(100 * f_mean(fold.test, scores, threshold))
        assert ours["f_sim"] == pytest.approx(
            100 * by_topic(f1_score, fold.test, SIMILAR, scores > threshold)
        )
        assert ours["auc"] == pytest.approx(100 * by_topic(roc_auc_score, fold.test, SIMILAR, scores))
        rho = by_topic(lambda a, b: spearmanr(a, b).statistic, fold.test, GRADES, scores)
        assert ours["spearman"] == pytest.approx(100 * rho)
    assert result.metrics["f_mean"] == pytest.approx(np.mean([fold["f_mean"] for fold in result.folds]))
    assert result.interval[0] < result.metrics["f_mean"] < result.interval[1]


@pytest.mark.parametrize("split", ["dev", "test"])
def test_a_supervised_scorer_learns_from_no_test_topic(split):
    built = []

    class Spy:
        def fit(self, train, dev):
            self.learned = {example.pair.topic for example in (*train, *dev)}
            built.append(self)

        def score(self, pairs):
            self.scored = {pair.topic for pair in pairs}
            return np.zeros(len(pairs))

    assert TASK.predict(Spy, split).supervised
    for spy, fold in zip(built, CORPUS.folds, strict=True):
        assert spy.learned == {*fold.train, *fold.dev}
        assert spy.scored == {*fold.dev, *getattr(fold, split)}


def test_incomplete_predictions_get_no_score():
    rows = TASK.predict(lambda: Lookup(SIMILAR), "test").rows
    with pytest.raises(UsageError, match="one finite score for each"):
        TASK.score(rows[:-1], "test")


@pytest.mark.slow
def test_the_exact_search_tries_every_dev_score():
    scores = np.random.default_rng(0).random(len(SIMILAR)) + SIMILAR / 4
    result = TASK.score(TASK.predict(lambda: Lookup(scores), "test").rows, "test")
    for fold, ours in zip(CORPUS.folds, result.folds, strict=True):
        options = sorted(scores[np.isin(TOPICS, fold.dev)])
        threshold = max(options, key=lambda t: round(f_mean(fold.dev, scores, t), 9))
        assert ours["exact_f_mean"] == pytest.approx(100 * f_mean(fold.test, scores, threshold))


def test_the_sweep_has_what_each_point_would_score_alone():
    alternatives = np.random.default_rng(0).random((2, len(SIMILAR)))
    sweep = TASK.predict(lambda: Lookup(*alternatives), "test").details["sweep"]
    for choice, (point, scores) in enumerate(zip(sweep, alternatives, strict=True)):
        alone = TASK.score(TASK.predict(lambda s=scores: Lookup(s), "test").rows, "test").metrics
        assert point == {"choice": choice} | {name: alone[name] for name in ("f_mean", "auc", "exact_f_mean")}
