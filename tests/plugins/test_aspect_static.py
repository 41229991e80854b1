import numpy as np
import pytest
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import harness
from harness import Pair
from harness_plugins.aspect.table import TABLE, TOKENIZER

pytestmark = pytest.mark.slow

LONG = "The council should widen the pavements before it adds another lane for cars. " * 40


@pytest.fixture(scope="module")
def scorer():
    return harness.build("aspect_static", device="cpu")


@pytest.fixture(scope="module")
def pairs(sentences):
    texts = [*sentences[:150], "", " ", "🙂", "[PAD] [SEP]", "taxes", "No", LONG]
    topics = [None, "taxes", "Schools should start later", "\u200b"]
    return [
        Pair(text, texts[n - step], topics[(n + step) % 4])
        for n, text in enumerate(texts)
        for step in range(3)
    ]


def by_the_definition(pairs):
    saved, tokenizer = load_file(TABLE), Tokenizer.from_file(str(TOKENIZER))
    table, (before, after) = saved["vectors"] * saved["scales"].astype(float), saved["shares"]

    def vectors(text):
        rows = np.pad(table[tokenizer.encode(text).ids], ((1, 1), (0, 0)))
        return rows[1:-1] + before * rows[:-2] + after * rows[2:]

    for pair in pairs:
        sides = [vectors(text)[1:-1] for text in (pair.first, pair.second)]
        if pair.topic:
            topic = vectors(pair.topic).mean(axis=0)
            sides = [side - np.outer(side @ topic, topic) / (topic @ topic) for side in sides]
        first, second = (np.linalg.norm(side, axis=1) for side in sides)
        if not (first.any() and second.any()):
            yield 0
            continue
        cosines = sides[0] @ sides[1].T / np.outer(first, second)
        yield (
            np.average(cosines.max(1), weights=first**2) + np.average(cosines.max(0), weights=second**2)
        ) / 2


def test_it_scores_by_its_definition_in_any_batch(scorer, pairs):
    expected = [*by_the_definition(pairs)]
    assert scorer.score(pairs) == pytest.approx(expected, abs=1e-5)
    assert [scorer.score([pair])[0] for pair in pairs[-30:]] == pytest.approx(expected[-30:], abs=1e-5)


def test_it_knows_words_that_mean_the_same_and_discounts_the_topic(scorer):
    others = ["Turbines are deadly for eagles.", "Turbines are cheap to build.", "Wind farms are cheap."]
    on_topic, without = (
        scorer.score([Pair("Wind farms kill birds.", other, topic) for other in others])
        for topic in ("wind farms", None)
    )
    assert on_topic[0] > on_topic[1]
    assert on_topic[2] < without[2] - 0.1


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_it_exports_with_its_threshold_and_needs_no_download(scorer, pairs, precision, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    bundle = harness.load(harness.export("aspect_static", out="bundle", precision=precision), device="cpu")
    assert bundle.score(pairs) == pytest.approx(scorer.score(pairs), abs=1e-5)
    assert bundle.calibration.tuned_on.source.startswith("ukp")


def test_it_keeps_the_plugin_contract_and_ships_in_under_ten_megabytes():
    harness.assert_plugin("aspect_static")
    assert sum(file.stat().st_size for file in TABLE.parent.iterdir()) < 10_000_000
