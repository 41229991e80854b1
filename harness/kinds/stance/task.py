"""Telling the two sides apart, scored by macro F1."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from harness.api.components import Booleans, Floats
from harness.api.errors import UsageError
from harness.api.examples import Row, spread
from harness.api.scores import Evidence, Scores
from harness.api.tasks import Flip, Predictions, TaskInfo, TrainingData, remarks
from harness.kinds.stance.stances import NEUTRAL, PRO, LabelledStance, classify, stance_scores, stances_of
from harness.statistics.metrics import f1_of_counts, roc_auc
from harness.statistics.resampling import intervals
from harness.storage.hashing import digest
from harness.tables.predictions import by_id, number

Splits = Mapping[str, Sequence[LabelledStance]]

_ENOUGH_TOPICS = 20
"""To resample whole topics."""


def fingerprint(*splits: Sequence[LabelledStance]) -> str:
    return digest([[astuple(example) for example in split] for split in splits])


class StanceTask:
    def __init__(self, name: str, splits: Splits) -> None:
        self.info = TaskInfo(
            name=name, kind="stance", metrics=("macro_f1", "auc"), fingerprint=fingerprint(*splits.values())
        )
        self._splits = splits

    def training_data(self) -> TrainingData:
        train, dev = self._splits["train"], self._splits["dev"]
        return TrainingData(train, dev, fingerprint(train, dev))

    def tested(self, split: str) -> Sequence[LabelledStance]:
        return self._splits[split]

    def limited(self, count: int) -> "StanceTask":
        def both_sides(items: Sequence[LabelledStance]) -> list[LabelledStance]:
            pro, con = ([item for item in items if (item.stance == PRO) == side] for side in (True, False))
            return spread(pro, (count + 1) // 2) + spread(con, max(count // 2, 1))

        return StanceTask(self.info.name, {name: both_sides(items) for name, items in self._splits.items()})

    def predict(self, build: Callable[[], Any], split: str) -> Predictions:
        classifier = build()
        if learns := hasattr(classifier, "fit"):
            classifier.fit(self._splits["train"], self._splits["dev"])
        probabilities = classify(classifier, [(item.text, item.topic) for item in self._splits[split]])
        scores = enumerate(stance_scores(probabilities).tolist())
        return Predictions(
            [{"split": split, "id": id_, "score": score} for id_, score in scores],
            supervised=getattr(classifier, "supervised", learns),
            details={"called_neutral": 100 * stances_of(probabilities).count(NEUTRAL) / len(probabilities)},
            **remarks(classifier),
        )

    def inputs(self, split: str) -> list[Row]:
        return [
            {"id": i, "text": item.text, "topic": item.topic} for i, item in enumerate(self._splits[split])
        ]

    def rows_from(self, given: Sequence[Row], split: str) -> list[Row]:
        """Each has a `score`, or the `stance_score` that `harness stance` adds."""
        return [
            {
                "split": split,
                "id": id_,
                "score": number(row, "stancescore" if "stancescore" in row else "score"),
            }
            for id_, row in enumerate(by_id(given, range(len(self._splits[split]))))
        ]

    def score(self, rows: Sequence[Row], split: str) -> Scores:
        evidence = self.evidence(rows, split)
        metrics = {"macro_f1": float(_macro_f1(evidence.units.sum(axis=0))["macro_f1"])}
        if (auc := roc_auc(self._saved(rows, split), self._is_pro(split))) is None:
            raise UsageError(f"The {split} data of {self.info.name} has one side only.")
        return Scores(metrics=metrics | {"auc": auc}, interval=intervals([evidence]).get("macro_f1"))

    def evidence(self, rows: Sequence[Row], split: str) -> Evidence:
        """The confusion matrix of each topic. With few topics, that of each text, drawn within its topic."""
        cells = np.eye(4)[2 * self._is_pro(split) + (self._saved(rows, split) > 0)]
        names, topics = np.unique([item.topic for item in self._splits[split]], return_inverse=True)
        if len(names) < _ENOUGH_TOPICS:
            return Evidence(cells, _macro_f1, topics)
        return Evidence(np.eye(len(names))[topics].T @ cells, _macro_f1)

    def flips(self, first: Sequence[Row], second: Sequence[Row]) -> list[Flip]:
        one, other = ((self._saved(rows, "test") > 0) == self._is_pro("test") for rows in (first, second))
        return [
            Flip(f"Text {id_} is {item.stance} on: {item.topic}", [(item.text, [])], bool(one[id_]))
            for id_, item in enumerate(self._splits["test"])
            if one[id_] != other[id_]
        ]

    def _is_pro(self, split: str) -> Booleans:
        return np.array([item.stance == PRO for item in self._splits[split]])

    def _saved(self, rows: Sequence[Row], split: str) -> Floats:
        own = by_id([row for row in rows if row.get("split") == split], range(len(self._splits[split])))
        return np.array([number(row, "score") for row in own])


def _macro_f1(sums: Floats) -> dict[str, Floats]:
    true_con, false_pro, false_con, true_pro = np.moveaxis(sums, -1, 0)
    pro = f1_of_counts(true_pro, true_pro + false_pro, true_pro + false_con)
    con = f1_of_counts(true_con, true_con + false_con, true_con + false_pro)
    return {"macro_f1": (pro + con) / 2}
