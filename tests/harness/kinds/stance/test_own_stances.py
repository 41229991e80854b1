import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import harness
from harness.kinds.stance import plugin
from harness.tables.options import Reading

CLAIMS = [f"The town should fund plan {letter}" for letter in "ABCD"]
CUES = {"pro": "good", "con": "not good", "neutral": "weather"}


def write(rows, name="mine.csv", header=("text", "topic", "label")):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def labelled(count=160):
    """A fifth have the cue of a random label."""
    generator, rows = random.Random(0), []
    for number in range(count):
        label = generator.choices([*CUES], [5, 3, 1])[0]
        cue = CUES[label if generator.random() < 0.8 else generator.choice([*CUES])]
        rows.append((f"It is {cue} for street {number}", CLAIMS[number % 4], label))
    return rows


def entry_of(*plugins, **options):
    (board,) = harness.run(*plugins, task="stances", **options).tasks.values()
    return board.entries[0]


def test_it_scores_what_the_command_gives_as_scikit_learn_does(by_words):
    file = write([*labelled(), ("n/a", CLAIMS[0], "pro"), ("<p>not&nbsp;so</p>", CLAIMS[0], "con")])
    entry, rows = entry_of(by_words, data=file), list(harness.stance(file, system=by_words))
    sided = [row for row in rows if row["label"] != "neutral"]
    scores, labels = np.array([row["stance_score"] or 0 for row in sided]), [row["label"] for row in sided]
    sides = np.select([scores > 0, scores < 0], ["pro", "con"], "none")
    errors = [
        abs(np.mean(((sides == "pro") * 1.0 - np.equal(labels, "pro"))[[r["topic"] == claim for r in sided]]))
        for claim in CLAIMS
    ]
    called = [row["stance"] or "none" for row in rows]
    assert entry.metrics == pytest.approx(
        {
            "macro_f1": 100 * f1_score(labels, sides, labels=["pro", "con"], average="macro"),
            "auc": 100 * roc_auc_score(np.equal(labels, "pro"), scores),
            "share_error": 100 * np.mean(errors),
            "called_neutral": 100 * np.mean([row["stance"] == "neutral" for row in sided]),
            "neutral_recall": 100
            * np.mean([r["stance"] == "neutral" for r in rows if r["label"] == "neutral"]),
            "three_way_f1": 100
            * f1_score([r["label"] for r in rows], called, labels=[*CUES], average="macro"),
        }
    )
    assert 60 < entry.intervals["macro_f1"][0] < entry.metrics["macro_f1"] < 100
    assert (
        harness.rescore(f"results/{entry.predictions}", task="stances", data=file)[0].metrics == entry.metrics
    )

    harness.write_inputs("stances", "inputs.csv", data=file)
    assert "label" not in Path("inputs.csv").read_text()
    harness.stance("inputs.csv", system=by_words).save("answers.csv")
    assert entry_of(data=file, predictions="answers.csv", name="mine").metrics == entry.metrics


def test_predictions_may_be_labels_alone():
    file = write(rows := labelled())
    Path("answers.jsonl").write_text(
        "\n".join(json.dumps({"id": n, "stance": r[2]}) for n, r in enumerate(rows))
    )
    metrics = entry_of(data=file, predictions="answers.jsonl", name="oracle").metrics
    assert (metrics["macro_f1"], metrics["three_way_f1"], metrics["share_error"]) == (100, 100, 0)


@pytest.mark.parametrize(
    "words",
    [
        ("FAVOR", "AGAINST", "NONE"),
        ("1.0", "\u22121", "0"),
        (" Support", "Oppose ", "Neither"),
        ("+1", "-1,0", "0.0"),
    ],
)
def test_the_usual_labels_mean_the_same(words):
    spelt = dict(zip(CUES, words, strict=True))
    other = write([(text, topic, spelt[label]) for text, topic, label in labelled()], "other.csv")
    tasks = [plugin.stances(Path(file), Reading()) for file in (write(labelled()), other)]
    assert tasks[0].info.fingerprint == tasks[1].info.fingerprint


def test_of_two_numbers_the_lower_is_con_and_other_columns_can_be_named():
    file = write(
        [("It helps a lot", "1", CLAIMS[0]), ("It hurts a lot", "0", CLAIMS[0])], header=("a", "b", "c")
    )
    task = plugin.stances(Path(file), Reading(columns="a,c", label="b"))
    assert [example.stance for example in task.tested("test")] == ["pro", "con"]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (("text", "label"), [("It helps", "pro")], "needs a column 'topic'"),
        (("text", "topic", "vote"), [("It helps", CLAIMS[0], "pro")], "needs a column 'label'"),
        (("text", "topic", "label"), [("It helps", CLAIMS[0], "2")], "row 2: the label '2' is not pro, con"),
        (("text", "topic", "label"), [("It helps", CLAIMS[0], "pro")], "needs both pro and con"),
        (
            ("text", "topic", "label", "split"),
            [("It helps", CLAIMS[0], "pro", "test"), ("It hurts", CLAIMS[0], "con", "later")],
            "row 3: the split 'later' is not",
        ),
    ],
)
def test_a_fault_is_named(header, rows, message):
    with pytest.raises(harness.UsageError, match=message):
        plugin.stances(Path(write(rows, header=header)), Reading())


class Spy:
    """It fails if it is asked about a text that it has learnt from."""

    def fit(self, train, dev):
        assert train
        assert dev
        self.seen = {example.text.casefold() for example in (*train, *dev)}
        self.topics = {example.topic for example in (*train, *dev)}

    def classify(self, pairs):
        assert not self.seen & {text.casefold() for text, _ in pairs}
        return [[0.1, 0.9, 0] if topic in self.topics else [0.9, 0.1, 0] for _, topic in pairs]


@pytest.mark.parametrize("topics", [1, 4])
def test_a_system_that_learns_is_tested_on_every_row_and_never_on_what_it_saw(topics):
    rows = [(text, CLAIMS[number % topics], label) for number, (text, _, label) in enumerate(labelled())]
    rows += [(text.upper(), topic, label) for text, topic, label in rows[:40]]
    predictions = plugin.stances(Path(write(rows)), Reading()).predict(Spy, "test")
    assert [row["id"] for row in predictions.rows] == [*range(200)]
    assert {row["stance"] for row in predictions.rows} == {"con" if topics == 1 else "pro"}
    assert predictions.supervised


def test_a_column_of_splits_is_followed():
    rows = [(*row, "Test" if number >= 120 else "train") for number, row in enumerate(labelled())]
    rows.append((rows[-1][0].upper(), *rows[-1][1:3], "train"))
    task = plugin.stances(Path(write(rows, header=("text", "topic", "label", "split"))), Reading())
    assert [row["id"] for row in task.predict(Spy, "test").rows] == [*range(120, 160)]
    data = task.training_data()
    assert (len(data.train), len(data.dev), data.dev) == (90, 30, task.tested("dev"))
