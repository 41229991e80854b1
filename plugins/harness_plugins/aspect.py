"""Our similarity systems. They match two arguments token by token, with their topic taken out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from harness import (
    Blueprint,
    Calibration,
    Context,
    Encoder,
    Floats,
    HarnessError,
    LabelledPair,
    Pair,
    System,
    UsageError,
    match_tokens,
)
from harness_plugins.baselines import TfidfScorer
from harness_plugins.calibrations import SHIPPED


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


@dataclass
class TunedScorer:
    encoders: Sequence[Encoder]
    _model: Any = None

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        if len(set(labels := [each.similar for each in train])) < 2:
            raise UsageError("aspect_tuned needs both similar and dissimilar training pairs.")
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        self._model = model.fit(self._features([each.pair for each in train]), labels)

    def score(self, pairs: Sequence[Pair]) -> Floats:
        if self._model is None:
            raise HarnessError("aspect_tuned is not trained. Call `fit` first.")
        return np.asarray(self._model.predict_proba(self._features(pairs))[:, 1] if pairs else [])

    def _features(self, pairs: Sequence[Pair]) -> Floats:
        without_topic = [replace(pair, topic=None) for pair in pairs]
        return np.column_stack(
            [
                *(
                    match_tokens(encoder.encode, each)
                    for encoder in self.encoders
                    for each in (pairs, without_topic)
                ),
                TfidfScorer().cosines(pairs)[1],
                np.sort(np.log1p([(len(pair.first), len(pair.second)) for pair in pairs])),
            ]
        )


class _Matching(System):
    encoder: str = "sentence_transformer"
    models: str = "all-mpnet-base-v2,all-MiniLM-L6-v2"
    """One or more, separated by commas."""

    def _encoders(self, context: Context) -> list[Encoder]:
        return [context.encoder(self.encoder, model.strip() or None) for model in self.models.split(",")]


class Aspect(_Matching):
    """How well each argument's tokens are matched in the other, once the topic is projected out."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("aspect")

    def build(self, context: Context) -> AspectScorer:
        return AspectScorer(self._encoders(context))


class AspectTuned(_Matching):
    """A logistic regression on such matches, trained on each fold's train topics."""

    def build(self, context: Context) -> TunedScorer:
        return TunedScorer(self._encoders(context))
