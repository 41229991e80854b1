"""The UKP ASPECT protocol: tune on a fold's dev topics, and score each of its test topics apart."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from harness.components import Floats
from harness.corpora.aspect import Fold, PairCorpus
from harness.errors import HarnessError, UsageError
from harness.results.predictions import Row
from harness.results.schema import Published, Scores
from harness.systems import LabelledPair, SupervisedScorer, TunableScorer
from harness.tasks.base import Predictions, TaskInfo
from harness.tasks.metrics import Booleans, binary_f1, bootstrap_interval, mean_metrics, roc_auc, spearman

THRESHOLDS = tuple(step / 20 for step in range(20))

ScoresById = Mapping[int, float]
Candidates = list[tuple[Mapping[str, float], ScoresById]]
"""Each point of a system's grid, with the scores that it gives."""


@dataclass(frozen=True)
class _Topic:
    """One topic's scores and labels."""

    scores: Floats
    similar: Booleans
    grades: Floats

    def f_scores(self, threshold: float) -> dict[str, float]:
        predicted = self.scores > threshold
        f_sim, f_dissim = binary_f1(predicted, self.similar), binary_f1(~predicted, ~self.similar)
        return {"f_mean": (f_sim + f_dissim) / 2, "f_sim": f_sim, "f_dissim": f_dissim}

    def metrics(self, threshold: float) -> dict[str, float]:
        ranking = {"auc": roc_auc(self.scores, self.similar), "spearman": spearman(self.scores, self.grades)}
        return self.f_scores(threshold) | {
            name: value for name, value in ranking.items() if value is not None
        }


class SimilarityTask:
    def __init__(self, name: str, corpus: PairCorpus, published: Sequence[Published] = ()) -> None:
        self.info = TaskInfo(
            name=name,
            kind="similarity",
            metrics=("f_mean", "f_sim", "f_dissim", "auc"),
            fingerprint=corpus.fingerprint,
            published=published,
        )
        self._examples = corpus.examples
        self._folds = corpus.folds

    def predict(self, build: Callable[[], Any], split: str) -> Predictions:
        scorer = build()
        supervised = isinstance(scorer, SupervisedScorer)
        scored_topics = [fold.dev + fold.test if split == "test" else fold.dev for fold in self._folds]
        if not supervised:
            candidates = self._candidates(scorer, [topic for topics in scored_topics for topic in topics])
        rows, tuned = [], []
        for number, fold in enumerate(self._folds):
            if supervised:
                scorer = build() if number else scorer
                scorer.fit(self._labelled(fold.train), self._labelled(fold.dev))
                candidates = self._candidates(scorer, scored_topics[number])
            point, scores = self._best_candidate(candidates, fold)
            tuned.append(point)
            for part in dict.fromkeys(("dev", split)):
                ids = self._ids(getattr(fold, part))
                rows += [{"fold": number, "split": part, "id": id_, "score": scores[id_]} for id_ in ids]
        return Predictions(rows, tuned, supervised)

    def score(self, rows: Sequence[Row], split: str) -> Scores:
        by_fold: list[dict[str, dict[str, float]]] = []
        tuned = []
        for number, fold in enumerate(self._folds):
            threshold, _ = self._best_threshold(self._saved(rows, number, "dev"), fold)
            scores = self._saved(rows, number, split)
            by_fold.append(
                {name: self._topic(name, scores).metrics(threshold) for name in getattr(fold, split)}
            )
            tuned.append({"threshold": threshold})
        folds = [mean_metrics(topics.values()) for topics in by_fold]
        # A topic is a test topic once, but may be a dev topic in several folds.
        names = sorted({name for topics in by_fold for name in topics})
        topics = {name: mean_metrics(each[name] for each in by_fold if name in each) for name in names}
        weighted = np.array([(t["f_mean"], 1 / len(each)) for each in by_fold for t in each.values()])
        interval = bootstrap_interval(
            weighted, lambda drawn: float(np.average(drawn[:, 0], weights=drawn[:, 1]))
        )
        return Scores(metrics=mean_metrics(folds), interval=interval, folds=folds, topics=topics, tuned=tuned)

    def _ids(self, topics: Sequence[str]) -> list[int]:
        return [id_ for id_, example in enumerate(self._examples) if example.pair.topic in topics]

    def _labelled(self, topics: Sequence[str]) -> list[LabelledPair]:
        return [self._examples[id_] for id_ in self._ids(topics)]

    def _topic(self, name: str, scores: ScoresById) -> _Topic:
        examples = self._labelled([name])
        return _Topic(
            np.array([scores[id_] for id_ in self._ids([name])]),
            np.array([example.similar for example in examples]),
            np.array([example.grade for example in examples]),
        )

    def _candidates(self, scorer: Any, topics: Sequence[str]) -> Candidates:
        ids = self._ids(topics)
        pairs = [self._examples[id_].pair for id_ in ids]
        if isinstance(scorer, TunableScorer):
            grid, scores = scorer.grid, np.asarray(scorer.score_grid(pairs), dtype=float)
        else:
            grid, scores = [{}], np.asarray([scorer.score(pairs)], dtype=float)
        if scores.shape != (len(grid), len(pairs)):
            raise HarnessError(f"It gave scores of shape {scores.shape[1:]} for {len(pairs)} pairs.")
        if not np.isfinite(scores).all():
            raise HarnessError("It gave scores that are NaN or infinite.")
        return [
            (point, dict(zip(ids, row, strict=True)))
            for point, row in zip(grid, scores.tolist(), strict=True)
        ]

    def _best_candidate(self, candidates: Candidates, fold: Fold) -> tuple[Mapping[str, float], ScoresById]:
        return max(candidates, key=lambda candidate: self._best_threshold(candidate[1], fold)[1])

    def _best_threshold(self, scores: ScoresById, fold: Fold) -> tuple[float, float]:
        """The lowest threshold with the best dev F-mean, and that F-mean."""
        topics = [self._topic(name, scores) for name in fold.dev]
        # Rounded, so that floating-point noise cannot break a tie.
        f_means = {t: round(fmean(topic.f_scores(t)["f_mean"] for topic in topics), 9) for t in THRESHOLDS}
        return max(f_means.items(), key=lambda item: item[1])

    def _saved(self, rows: Sequence[Row], number: int, part: str) -> ScoresById:
        chosen = [row for row in rows if (row.get("fold"), row.get("split")) == (number, part)]
        scores = {
            row["id"]: row["score"]
            for row in chosen
            if isinstance(row.get("id"), int) and isinstance(row.get("score"), int | float)
        }
        ids = self._ids(getattr(self._folds[number], part))
        if len(chosen) != len(ids) or not all(math.isfinite(scores.get(id_, math.nan)) for id_ in ids):
            raise UsageError(f"Fold {number} needs one finite score for each of its {len(ids)} {part} pairs.")
        return scores
