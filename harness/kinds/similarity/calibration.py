"""Choosing the one threshold, and alpha, that a deployed system has."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.calibration import Calibration, Exposure
from harness.api.components import Floats
from harness.api.errors import UsageError
from harness.api.examples import LabelledPair, Pair
from harness.api.systems import System
from harness.api.tasks import Task, TrainingTask
from harness.kinds.similarity.corpora.labelled import read_labelled_pairs
from harness.kinds.similarity.runners.base import Scorer
from harness.kinds.similarity.scorers import pair_marks, score_pairs
from harness.statistics.metrics import f_scores

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    examples: Sequence[LabelledPair]
    source: Exposure
    by_topic: bool
    """Whether F-mean is averaged over topics, as the benchmarks do, or pooled."""

    @classmethod
    def from_file(cls, path: Path) -> "Tuning":
        examples = read_labelled_pairs(path).examples
        source = Exposure(source=path.name, items=len(examples), marks=pair_marks(examples))
        return cls(examples, source, by_topic=False)

    @classmethod
    def from_task(cls, task: Task) -> "Tuning":
        if task.info.kind != "similarity" or not isinstance(task, TrainingTask):
            raise UsageError(f"The task {task.info.name} has no dev pairs to fit a threshold on.")
        found = task.training_data()
        marks = [found.fingerprint, *pair_marks(found.dev)]
        return cls(
            found.dev, Exposure(source=task.info.name, items=len(found.dev), marks=marks), by_topic=True
        )

    def __post_init__(self) -> None:
        if len({each.similar for each in self.examples}) < 2:
            raise UsageError(
                f"{self.source.source} needs similar and dissimilar pairs to fit a threshold on."
            )

    @property
    def pairs(self) -> list[Pair]:
        return [each.pair for each in self.examples]


def shipped_calibration(system: System) -> Calibration | None:
    """It holds for a class's default settings alone, and no subclass inherits it."""
    return None if system.model_dump(exclude_defaults=True) else vars(type(system)).get("calibration")


def best_calibration(scorer: Any, tuning: Tuning) -> Calibration:
    """The alpha and threshold with the best F-mean."""
    reads_topic = getattr(scorer, "reads_topic", False)
    on_topic = [each for each in tuning.examples if each.pair.topic]
    # Taking a topic out lowers the scores, so pairs with and without one never share a threshold.
    has_two = reads_topic and len({each.similar for each in on_topic}) == 2
    if reads_topic and not has_two:
        log.warning("%s has too few topics, so the threshold suits pairs without one.", tuning.source.source)
    main = replace(tuning, examples=on_topic) if has_two else tuning
    threshold, alpha = _best(_alternatives(scorer, main.pairs), main)
    without_topic = None
    if has_two:
        scores = _alternatives(scorer, [replace(pair, topic=None) for pair in tuning.pairs])
        without_topic, _ = _best([each for each in scores if each[0] == alpha], tuning)
    return Calibration(
        threshold=threshold, threshold_without_topic=without_topic, alpha=alpha, tuned_on=tuning.source
    )


def _alternatives(scorer: Any, pairs: Sequence[Pair]) -> list[tuple[float | None, Floats]]:
    if isinstance(scorer, Scorer):
        return scorer.alternatives(pairs)
    grid, scores = score_pairs(scorer, pairs)
    if untuned := [name for name in grid[0] if name != "alpha" and len(grid) > 1]:
        raise UsageError(f"Outside a task, nothing tunes {untuned[0]}. Give it as a setting.")
    return [(point.get("alpha"), row) for point, row in zip(grid, scores, strict=True)]


def _best(alternatives: Sequence[tuple[float | None, Floats]], tuning: Tuning) -> tuple[float, float | None]:
    similar = np.array([each.similar for each in tuning.examples])
    groups = defaultdict(list)
    for index, example in enumerate(tuning.examples):
        groups[example.pair.topic if tuning.by_topic else None].append(index)
    found = []
    for alpha, scores in alternatives:
        levels = np.unique(scores)
        # Halfway between two scores, so that rounding moves no pair across.
        thresholds = (levels[:-1] + levels[1:]) / 2 if len(levels) > 1 else levels
        f_means = np.mean([f_scores(scores[g], similar[g], thresholds) for g in groups.values()], axis=(0, 1))
        found.append((f_means.max(), float(thresholds[f_means.argmax()]), alpha))
    _, threshold, alpha = max(found, key=lambda each: each[0])
    return threshold, alpha
