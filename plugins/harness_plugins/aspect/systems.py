"""`aspect`, which trains on nothing, and the settings of `aspect_tuned`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from harness import Blueprint, Calibration, Context, Encoder, Floats, LabelledPair, Pair, System, match_tokens
from harness_plugins.calibrations import SHIPPED
from harness_plugins.tuning.trainable import Trainable

if TYPE_CHECKING:
    from harness_plugins.aspect.learner import AspectLearner
    from harness_plugins.aspect.trained import TrainedAspect


@dataclass(frozen=True)
class AspectScorer:
    encoders: Sequence[Encoder]
    reads_topic = True

    def score(self, pairs: Sequence[Pair]) -> Floats:
        coverage = np.array([match_tokens(encoder.encode, pairs)[:, 1:] for encoder in self.encoders])
        return np.asarray(coverage.mean(axis=(0, 2)))

    def blueprint(self) -> Blueprint:
        from harness_plugins.embedding_graphs import encoder_model

        models = {f"encoder_{number}": encoder_model(each) for number, each in enumerate(self.encoders)}
        return Blueprint(runner="matcher", models=models)


class Aspect(System):
    """How well each argument's tokens are matched in the other, once the topic is projected out."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("aspect")

    encoder: str = "sentence_transformer"
    models: str = "all-mpnet-base-v2,all-MiniLM-L6-v2"
    """One or more, separated by commas."""

    def build(self, context: Context) -> AspectScorer:
        names = [model.strip() or None for model in self.models.split(",")]
        return AspectScorer([context.encoder(self.encoder, name) for name in names])


class AspectTuned(Trainable):
    """Such matching on three layers, with weights that are learnt on each fold's train topics."""

    encoder_model: str = "sentence-transformers/all-mpnet-base-v2"
    """A transformer, which stays frozen."""
    epochs: PositiveInt = 3
    rate: PositiveFloat = 1e-3

    def build(self, context: Context) -> "AspectLearner | TrainedAspect":
        if (folder := self._trained_folder("aspect_tuned")) is None:
            return self._learner(context)
        from harness_plugins.aspect.trained import TrainedAspect

        return TrainedAspect(context, Path(folder).expanduser())

    def train(
        self, context: Context, train: Sequence[LabelledPair], dev: Sequence[LabelledPair], folder: Path
    ) -> None:
        self._check_untrained("aspect_tuned")
        learner = self._learner(context)
        learner.fit(train, dev)
        learner.save(folder, dev or train)

    def _learner(self, context: Context) -> "AspectLearner":
        from harness_plugins.aspect.learner import AspectLearner

        return AspectLearner(context, self)
