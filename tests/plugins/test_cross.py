import random

import numpy as np
import pytest

import harness
from harness import LabelledPair, Pair


@pytest.fixture
def settings(tiny_bert):
    return lambda **changes: {"bert_cross": {"encoder_model": tiny_bert, "tuned_layers": 1, **changes}}


def examples(count, seed):
    """Pairs are similar if either text mentions money."""
    generator, words = random.Random(seed), ["money", "people", "shops", "school", "children", "often"]
    pairs = [Pair(*(" ".join(generator.choices(words, k=k)) for k in (1, 3))) for _ in range(count)]
    return [LabelledPair(pair, has := "money" in pair.first + pair.second, has) for pair in pairs]


@pytest.mark.parametrize("changes", [{}, {"preset": "paper", "tuned_layers": None}])
def test_it_learns_and_scores_the_same_once_saved_and_exported(settings, changes, tmp_path, caplog):
    scorer = harness.build("bert_cross", settings=settings(epochs=8, rate=3e-3, max_tokens=20, **changes))
    scorer.fit(examples(100, seed=0), [])
    pairs, similar = zip(*((example.pair, example.similar) for example in examples(40, seed=1)), strict=True)
    assert ((scorer.score(pairs) > 0.5) == similar).mean() > 0.9

    odd = [*pairs, Pair("", "shops"), Pair("people " * 200, "money " * 3)]
    assert scorer.score([Pair(p.second, p.first) for p in odd]) == pytest.approx(scorer.score(odd), abs=1e-6)
    (folder := tmp_path / "saved").mkdir()
    scorer.save(folder)
    harness.export("bert_cross", out="bundle", task="sample", settings={"bert_cross": {"model": "saved"}})
    np.testing.assert_allclose(harness.load("bundle").score(odd), scorer.score(odd), atol=1e-6)
    # Training keeps the frozen layers' states in float16.
    in_torch = scorer._classifier(scorer._both_orders(odd)).sigmoid().detach().reshape(2, -1).mean(0)
    np.testing.assert_allclose(scorer.score(odd), in_torch, atol=2e-3)
    assert "1 of 42 pairs were trimmed" in caplog.text


def test_it_scores_in_float32_however_it_was_trained(settings, either_processor, tmp_path):
    scorer = harness.build("bert_cross", settings=settings(tuned_layers=None, rate=3e-3, max_tokens=20))
    scorer.fit(examples(100, seed=0), [])
    assert either_processor in scorer.notes["torch"]
    pairs = [example.pair for example in examples(40, seed=1)]
    (folder := tmp_path / "saved").mkdir()
    scorer.save(folder)
    saved = harness.build("bert_cross", settings={"bert_cross": {"model": "saved"}})
    np.testing.assert_allclose(saved.score(pairs), scorer.score(pairs), atol=1e-5)


def test_a_run_resumes_fold_by_fold(settings, empty_cache, monkeypatch, caplog):
    from harness_plugins.cross.learner import CrossLearner

    def run():
        return harness.run("bert_cross", task="sample", settings=settings(), fresh=True).tasks["sample"]

    unbroken, score, folds = run().entries[0], CrossLearner.score, iter(range(2))
    with monkeypatch.context() as patch:
        patch.setattr(CrossLearner, "score", lambda *given: score(*given) if next(folds, 2) < 2 else exit())
        with pytest.raises(SystemExit):
            run()
    caplog.set_level("INFO", "harness")
    caplog.clear()
    assert run().entries[0].metrics == pytest.approx(unbroken.metrics)
    assert (caplog.text.count("Resuming after"), caplog.text.count("Step 8 of 8")) == (3, 1)
    assert unbroken.supervised
    assert "tuned_layers 1 (paper: all)" in unbroken.shortened
    assert not [path for path in (empty_cache / "checkpoints").iterdir() if path.is_dir()]


def test_training_outlasts_a_failure_to_write_its_predictions(settings, empty_cache, monkeypatch, caplog):
    def full_disk(rows):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("harness.engine.job.format_rows", full_disk)
        with pytest.raises(OSError, match="No space left"):
            harness.run("bert_cross", task="sample", settings=settings())
    caplog.set_level("INFO", "harness")
    assert not harness.run("bert_cross", task="sample", settings=settings()).failures
    assert caplog.text.count("Resuming after step 8 of 8") == 4


def test_a_model_that_is_tested_on_its_training_corpus_is_not_ranked(settings):
    with pytest.raises(harness.UsageError, match="harness train bert_cross"):
        harness.export("bert_cross", out="bundle", task="sample", settings=settings())
    harness.train("bert_cross", out="trained", task="sample", settings=settings())
    entries = harness.run("trained,random", task="sample").tasks["sample"].entries
    assert [(entry.system, entry.in_sample) for entry in entries] == [("random", False), ("bert_cross", True)]
