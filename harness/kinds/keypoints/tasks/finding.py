"""Finding a topic's key points from its arguments alone, as `harness keypoints` does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.api.scores import Evidence, Scores
from harness.api.tasks import Predictions, remarks
from harness.kinds.keypoints import metrics
from harness.kinds.keypoints.analysis import analyse
from harness.kinds.keypoints.matchers import Statement, match
from harness.kinds.keypoints.matches import Match
from harness.kinds.keypoints.steps import Steps
from harness.kinds.keypoints.tasks.corpus import KeyPointTask
from harness.kinds.similarity.thresholds import best_threshold
from harness.kinds.stance.corpora.argkp import Split
from harness.statistics.metrics import mean_metrics
from harness.statistics.resampling import intervals
from harness.tables.predictions import by_id


class DiscoveryTask(KeyPointTask):
    def __init__(self, name: str, splits: Mapping[str, Split]) -> None:
        super().__init__(name, splits, metrics.DISCOVERY)

    def predict(self, build: Callable[[], Any], split: str) -> Predictions:
        (matcher, supervised), arguments = self._fitted(build), self._splits[split].arguments
        threshold = matcher.threshold if hasattr(matcher, "threshold") else self._dev_threshold(matcher)
        best: dict[str, Sequence[Match]] = {}
        for topic, ids in self._topics(split).items():
            texts = [arguments[id_].text for id_ in ids]
            comments = analyse(Steps.of(matcher, threshold), texts, topic).comments
            best |= {id_: comments[text].matches[:1] for id_, text in zip(ids, texts, strict=True)}
        rows = [
            {"split": split, "id": i, "point": best[i][0].point.id if best[i] else None} for i in arguments
        ]
        return Predictions(rows, [{"threshold": threshold}], supervised, **remarks(matcher))

    def inputs(self, split: str) -> list[Row]:
        arguments = self._splits[split].arguments.items()
        return [
            {"id": id_, "argument": argument.text, "topic": argument.topic} for id_, argument in arguments
        ]

    def rows_from(self, given: Sequence[Row], split: str) -> list[Row]:
        """Each has any name for its `point`, which is empty if it has none."""
        if not any("point" in row for row in given):
            raise UsageError("Each argument needs its `point`, which may be empty.")
        ids = self._splits[split].arguments
        points = ("" if row.get("point") is None else str(row["point"]).strip() for row in by_id(given, ids))
        return [
            {"split": split, "id": i, "point": point or None} for i, point in zip(ids, points, strict=True)
        ]

    def score(self, rows: Sequence[Row], split: str) -> Scores:
        topics, interval = self._by_topic(rows, split), intervals([self.evidence(rows, split)])
        return Scores(
            metrics=mean_metrics(topics.values()), interval=interval.get("adjusted_rand"), topics=topics
        )

    def evidence(self, rows: Sequence[Row], split: str) -> Evidence:
        names, topics = metrics.DISCOVERY[:3], self._by_topic(rows, split).values()
        units = np.array([[*(topic[name] for name in names), 1] for topic in topics])
        return Evidence(
            units, lambda sums: {name: sums[..., n] / sums[..., -1] for n, name in enumerate(names)}
        )

    def _by_topic(self, rows: Sequence[Row], split: str) -> dict[str, dict[str, float]]:
        data, saved = self._splits[split], self.rows_from([r for r in rows if r.get("split") == split], split)
        assigned = {row["id"]: row["point"] for row in saved}
        return {
            topic: metrics.grouping_metrics(
                [assigned[id_] for id_ in ids],
                [[point for point in data.key_points if data.matches.get((id_, point))] for id_ in ids],
                [data.arguments[id_].stance for id_ in ids],
            )
            for topic, ids in self._topics(split).items()
        }

    def _topics(self, split: str) -> dict[str, list[str]]:
        topics: dict[str, list[str]] = {}
        for id_, argument in self._splits[split].arguments.items():
            topics.setdefault(argument.topic, []).append(id_)
        return topics

    def _dev_threshold(self, matcher: Any) -> float:
        """The one that best tells the labelled matches of the dev topics."""
        data, groups = self._splits["dev"], []
        for topic, ids in self._topics("dev").items():
            points = [name for name, point in data.key_points.items() if point.topic == topic]
            table = match(
                matcher,
                [Statement(data.arguments[id_].text) for id_ in ids],
                [Statement(data.key_points[id_].text) for id_ in points],
                topic,
            )
            labels = np.array([[data.matches.get((id_, point), -1) for point in points] for id_ in ids], int)
            groups.append((table[labels >= 0], labels[labels >= 0] == 1))
        return best_threshold(groups, np.unique(np.concatenate([scores for scores, _ in groups])))[0]
