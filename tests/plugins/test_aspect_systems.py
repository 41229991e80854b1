import numpy as np
import pytest

import harness
from harness import LabelledPair, Pair
from harness.corpora.aspect import read_sample


@pytest.fixture
def build(tmp_path):
    (path := tmp_path / "vectors.txt").write_text("wind 1 0 0\nbirds 0 2 0\ncost 0 0 1\nboth 0 3 4\n")
    return lambda name: harness.build(name, settings={name: {"encoder": "static", "models": str(path)}})


def test_each_token_takes_its_best_match_and_weighs_its_squared_length(build):
    covered, covering = (4 * 0.6 + 1 * 0.8) / 5, 0.8
    scores = build("aspect").score([Pair("birds cost", "both"), Pair("both", "birds cost")])
    assert scores == pytest.approx([(covered + covering) / 2] * 2)


def test_naming_the_topic_makes_no_arguments_alike(build):
    pairs = [Pair("wind birds", "wind cost", topic) for topic in (None, "", "wind")]
    assert build("aspect").score(pairs) == pytest.approx([0.35, 0.35, 0])


def test_an_empty_text_is_like_nothing(build):
    assert build("aspect").score([Pair("", "cost"), Pair("wind", "wind", "wind")]).tolist() == [0, 0]


def test_the_tuned_system_learns_whatever_the_labels_say(build):
    alike, unlike = Pair("birds", "birds", "wind"), Pair("birds", "cost", "wind")
    for usual in (True, False):
        scorer = build("aspect_tuned")
        scorer.fit([LabelledPair(alike, usual, 0), LabelledPair(unlike, not usual, 0)] * 5, [])
        assert (scorer.score([alike, unlike]) > 0.5).tolist() == [usual, not usual]


def test_a_score_does_not_depend_on_its_batch(tiny_bert):
    pairs = [each.pair for each in read_sample().examples]
    settings = {"aspect": {"encoder": "transformer", "models": tiny_bert}}
    together = harness.build("aspect", settings=settings).score(pairs * 17)
    alone = harness.build("aspect", settings=settings).score(pairs[-1:])
    np.testing.assert_allclose(together[127::128], alone[0], atol=1e-6)
