"""Choosing the one threshold, and alpha, that a deployed system has."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.calibration import Calibration, SeenData
from harness.api.components import Floats
from harness.api.errors import UsageError
from harness.api.examples import LabelledPair, Pair
from harness.api.tasks import Task, TrainingTask
from harness.kinds.similarity.corpora.labelled import read_labelled_pairs
from harness.kinds.similarity.pairs import pair_hash
from harness.kinds.similarity.runners.base import Scorer, unit
from harness.kinds.similarity.scorers import score_pairs
from harness.kinds.similarity.thresholds import best_threshold
from harness.tables.options import Reading

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    examples: Sequence[LabelledPair]
    source: SeenData
    by_topic: bool
    """Whether F-mean is averaged over topics, as the benchmarks do, or pooled."""

    @classmethod
    def from_file(cls, path: Path, reading: Reading) -> "Tuning":
        examples = read_labelled_pairs(path, reading).examples
        source = SeenData(source=path.name, items=len(examples), hashes=sorted({*map(pair_hash, examples)}))
        return cls(examples, source, by_topic=False)

    @classmethod
    def from_task(cls, task: Task) -> "Tuning":
        if task.info.kind != "similarity" or not isinstance(task, TrainingTask):
            raise UsageError(f"The task {task.info.name} has no dev pairs to fit a threshold on.")
        found = task.training_data()
        hashes = [found.fingerprint, *sorted({*map(pair_hash, found.dev)})]
        return cls(
            found.dev, SeenData(source=task.info.name, items=len(found.dev), hashes=hashes), by_topic=True
        )

    def __post_init__(self) -> None:
        if len({example.similar for example in self.examples}) < 2:
            raise UsageError(
                f"{self.source.source} needs similar and dissimilar pairs to fit a threshold on."
            )

    def on_topic(self) -> "Tuning | None":
        """The examples that have a topic, if a threshold can be fitted on them."""
        examples = [example for example in self.examples if example.pair.topic]
        return replace(self, examples=examples) if len({e.similar for e in examples}) == 2 else None

    def best(self, scores: Floats) -> tuple[float, float]:
        """The best threshold for these scores of the examples, and its F-mean."""
        similar, groups = np.array([example.similar for example in self.examples]), defaultdict(list)
        for index, pair in enumerate(self.pairs):
            groups[pair.topic if self.by_topic else None].append(index)
        levels = np.unique(scores)
        # Halfway between two scores, so that rounding moves no pair across.
        thresholds = (levels[:-1] + levels[1:]) / 2 if len(levels) > 1 else levels
        return best_threshold(((scores[group], similar[group]) for group in groups.values()), thresholds)

    @property
    def pairs(self) -> list[Pair]:
        return [example.pair for example in self.examples]


def calibrator(data: Path | Task, reading: Reading) -> Callable[[Scorer], Calibration]:
    """The data is read at once, so that a fault in it shows before the export."""
    tuning = Tuning.from_file(data, reading) if isinstance(data, Path) else Tuning.from_task(data)

    def fit(runner: Scorer) -> Calibration:
        runner.calibration = best_calibration(runner, tuning)
        return runner.calibration.model_copy(update={"cluster_threshold": cluster_threshold(runner, tuning)})

    return fit


def cluster_threshold(scorer: Any, tuning: Tuning) -> float | None:
    """For the cosines of embeddings with their topic projected out, as `cluster --topic` compares them."""
    if not hasattr(scorer, "embed") or not (on_topic := tuning.on_topic()):
        return None
    rows = [(pair.first, pair.second, str(pair.topic)) for pair in on_topic.pairs]
    texts = list(dict.fromkeys(chain(*rows)))
    embedded = dict(zip(texts, np.asarray(scorer.embed(texts)), strict=True))
    both = (off_topic(np.array([embedded[a], embedded[b]]), embedded[topic]) for a, b, topic in rows)
    return on_topic.best(np.array([float(first @ second) for first, second in both]))[0]


def off_topic(vectors: Floats, topic: Floats) -> Floats:
    """Unit vectors without their part along the topic's, so that naming the topic makes no texts alike."""
    return unit(vectors - np.outer(vectors @ topic, topic))


def best_calibration(scorer: Any, tuning: Tuning) -> Calibration:
    """The alpha and threshold with the best F-mean."""
    reads_topic = getattr(scorer, "reads_topic", False)
    # Taking a topic out lowers the scores, so pairs with and without one never share a threshold.
    on_topic = tuning.on_topic() if reads_topic else None
    if reads_topic and not on_topic:
        log.warning("%s has too few topics, so the threshold suits pairs without one.", tuning.source.source)
    main = on_topic or tuning
    fitted = {alpha: main.best(scores) for alpha, scores in _alternatives(scorer, main.pairs)}
    alpha = max(fitted, key=lambda alpha: fitted[alpha][1])
    threshold, without_topic = fitted[alpha][0], None
    if on_topic:
        scores = dict(_alternatives(scorer, [replace(pair, topic=None) for pair in tuning.pairs]))
        without_topic, _ = tuning.best(scores[alpha])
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
