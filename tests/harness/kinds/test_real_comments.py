"""The tasks on real comments: their readers, and what they may train on."""

import csv
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score

import harness
from harness.kinds.keypoints import plugin as keypoints
from harness.kinds.stance import plugin as stance
from harness.kinds.stance.protocols import stance_hash


@pytest.mark.parametrize(
    ("task", "sizes"),
    [
        # Each comment stands against two claims.
        (stance.arc, {"train": 2 * (2327 + 706), "dev": 2 * (226 + 77), "test": 2 * (596 + 206)}),
        (stance.comarg_stance, {"test": 372}),
        (stance.german_stance, {"test": 2 * 88}),
        (keypoints.comarg, {"test": 1285 + 1013}),
        (keypoints.patient_themes, {"dev": 1578 * 27, "test": 2847 * 27}),
        (keypoints.german_themes, {"test": 697 * 12}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_real_corpora_have_their_sizes(real_data, task, sizes):
    loaded = task(real_data)
    assert {split: len(loaded.tested(split)) for split in sizes} == sizes
    assert ":" not in loaded.info.name


def test_the_shipped_models_learn_from_no_test_item_or_subject(real_data):
    data = stance.pooled_comments(real_data).training_data()
    tasks = (stance.arc, stance.comarg_stance, stance.argkp_stance, stance.perspectrum)
    tested = [example for task in tasks for example in task(real_data).tested("test")]
    assert {*map(stance_hash, data.train)}.isdisjoint(map(stance_hash, tested))
    topics = {example.topic for example in data.train}
    assert topics.isdisjoint(example.topic for example in (*stance.arc(real_data).tested("test"), *data.dev))
    assert not [
        topic for topic in topics if re.search("gay|marri|pledge|cannabis|abortion|obama", topic.lower())
    ]


def test_arc_is_resampled_by_debate(real_data):
    task = stance.arc(real_data)
    rows = task.rows_from([{"id": row["id"], "score": 1} for row in task.inputs("test")], "test")
    assert len(task.evidence(rows, "test").units) == 30
    # Half of the pairs are pro, and calling all of them so has an F1 of two thirds.
    assert task.score(rows, "test").metrics["macro_f1"] == pytest.approx(100 / 3)


@pytest.fixture
def feedback():
    """Thirty answers from each trust name parking, and too few name the library for the macro F1."""
    (folder := Path("data/patient-feedback")).mkdir(parents=True)
    header = ["Trust", "FFT answer", *"abcdefghi", "Not assigned", "parking", "library", "trees"]
    rows = [
        [
            trust,
            f"Visit {n} showed the {word} again",
            *[""] * 9,
            1,
            *["1" * (n < last) for last in (30, count, 3)],
        ]
        for trust, count in (("NHFT", 30), ("NEAS", 10))
        for n, word in enumerate(["parking"] * 24 + ["library"] * 16)
    ]
    with (folder / "v6framework_230831.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows, ["NEAS", "Too short", *[""] * 10, 1, "", ""]])
    return folder.parent


def test_macro_f1_is_over_the_themes_that_are_common_in_the_split(feedback, by_words):
    task = keypoints.patient_themes(feedback)
    assert {pair.point.text for pair in task.tested("test")} == {"parking", "library"}
    numbers = np.arange(40)
    parking, library = f1_score(numbers < 30, numbers < 24), f1_score(numbers < 30, numbers >= 24)
    for split, expected in (("test", parking), ("dev", (parking + library) / 2)):
        (board,) = harness.run(by_words, task="patient-themes", data=feedback, split=split).tasks.values()
        assert board.entries[0].metrics["macro_f1"] == pytest.approx(100 * expected)


def test_a_corpus_for_testing_alone_trains_nothing(feedback):
    learner = SimpleNamespace(fit=lambda *_: pytest.fail("It was fitted."), threshold=0.5)
    with pytest.raises(harness.UsageError, match="no training data"):
        keypoints.patient_themes(feedback).predict(lambda: learner, "test")
    with pytest.raises(harness.UsageError, match="no examples to train on"):
        harness.train("point_match", task="patient-themes", data=feedback)


@pytest.mark.parametrize(
    ("task", "file", "content", "message"),
    [
        (stance.comarg_stance, "comarg/GM.xml", "<document><unit/></document>", "GM.xml is damaged"),
        (stance.german_stance, "microtexts-de/micro_b001.xml", "<arggraph/>", "no text that takes a side"),
        (keypoints.german_themes, "cimt/dataset-Ottensen-thematic-d1a.csv", "a,b\n", "no column 'title'"),
        (stance.arc, "arc/exported-3365-stance-taking-arguments.tsv", "id\n", "argument-summarized.tsv"),
    ],
)
def test_a_damaged_corpus_is_refused_with_the_cause(task, file, content, message):
    (path := Path("data", file)).parent.mkdir(parents=True)
    path.write_text(content)
    with pytest.raises(harness.UsageError, match=message):
        task(Path("data"))
