import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import harness
from harness.kinds.stance import plugin
from harness.kinds.stance.protocols import LabelledStance
from harness.kinds.stance.splits import Splits
from harness.kinds.stance.tasks.sides import StanceTask


@pytest.mark.parametrize("topics", [3, 25])
def test_the_metrics_are_scikit_learns(topics):
    generator = np.random.default_rng(topics)
    is_pro = generator.random(200) < 0.6
    scores = (is_pro + generator.normal(-0.5, 0.6, 200)).round(1)
    items = [LabelledStance(str(n), str(n % topics), "pro" if pro else "con") for n, pro in enumerate(is_pro)]
    task, rows = (
        StanceTask("t", Splits.numbered({"test": items}, lambda item: item)),
        [{"split": "test", "id": n, "score": s} for n, s in enumerate(scores)],
    )
    found = task.score(rows, "test")
    assert found.metrics == pytest.approx(
        {
            "macro_f1": 100 * f1_score(is_pro, scores > 0, average="macro"),
            "auc": 100 * roc_auc_score(is_pro, scores),
        }
    )
    assert found.interval[0] < found.metrics["macro_f1"] < found.interval[1]
    assert len(task.evidence(rows, "test").units) == (200 if topics == 3 else 25)


@pytest.mark.parametrize("task", ["argkp-stance", "perspectrum", "stance-pooled"])
def test_a_system_that_knows_the_cue_is_always_right(by_words, argkp_data, task):
    (board,) = harness.run(by_words, task=task, data=argkp_data).tasks.values()
    assert board.entries[0].metrics == {"macro_f1": 100, "auc": 100}


def test_the_pooled_task_trains_on_no_claim_that_is_near_a_test_topic(argkp_data):
    def topics(task):
        return {example.topic for example in task(argkp_data).training_data().train}

    assert topics(plugin.argkp_stance) | topics(plugin.perspectrum) == {*topics(plugin.pooled), "466 is good"}
    assert "466 is good" not in topics(plugin.pooled)


def test_the_output_of_the_command_can_be_scored(by_words, argkp_data):
    harness.write_inputs("argkp-stance", "inputs.csv", data=argkp_data)
    assert "stance" not in Path("inputs.csv").read_text()
    harness.stance("inputs.csv", system=by_words).save("answers.csv")
    result = harness.run(task="argkp-stance", data=argkp_data, predictions="answers.csv", name="mine")
    assert [board.entries[0].metrics["macro_f1"] for board in result.tasks.values()] == [100]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (
            "argkp/arguments_dev.csv",
            "arg_id,argument,topic,stance\na,Tax it now,We should tax,2\n",
            "row 1 is not",
        ),
        ("argkp/labels_dev.csv", "arg_id,key_point_id,label\na,b,1\n", "not a known argument"),
        ("perspectrum/perspective_pool_v1.0.json", json.dumps([]), "lacks its split or a text"),
    ],
)
def test_a_damaged_corpus_is_refused_with_the_cause(argkp_data, file, content, message):
    (shutil.copytree(argkp_data, Path("data")) / file).write_text(content)
    with pytest.raises(harness.UsageError, match=message):
        plugin.pooled(Path("data"))


@pytest.mark.parametrize(
    ("task", "sizes"), [(plugin.argkp_stance, [5583, 932, 723]), (plugin.perspectrum, [6978, 2071, 2773])]
)
def test_the_real_corpora_have_their_published_sizes(real_data, task, sizes):
    found = task(real_data)
    assert [len(found.tested(split)) for split in ("train", "dev", "test")] == sizes
    assert ":" not in found.info.name
