"""A cross-encoder from `harness train`, on ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness import Blueprint, Context, Floats, Pair, model_revision, trained_on
from harness_plugins.cross.saved import CrossConfig
from harness_plugins.cross.settings import CrossSettings


class TrainedCross:
    def __init__(self, context: Context, folder: Path) -> None:
        config = CrossConfig.read(folder)
        self._settings = CrossSettings.model_validate(config.settings)
        self._context, self._folder, self._encoder_revision = context, folder, config.revision
        self._revision = model_revision(folder)
        context.encoder("transformer", self._settings.encoder_model, revision=config.revision)
        context.record("cross_encoder", "bert_cross", {"model": str(folder), "revision": self._revision})
        self.shortened = self._settings.shortened()

    def score(self, pairs: Sequence[Pair]) -> Floats:
        scores: Floats = self._context.runner("bert_cross", self._revision, self.blueprint).score(pairs)
        return scores

    def blueprint(self) -> Blueprint:
        from harness_plugins.cross.learner import CrossLearner

        learner = CrossLearner(self._context, self._settings, self._encoder_revision)
        learner.load(self._folder)
        return replace(learner.blueprint(), trained_on=trained_on(self._folder))
