"""Any cross-encoder on the hub, as a system."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from harness import Blueprint, Classifier, Context, Floats, KeyPointMatcher, Pair, Scorer, Statement, System
from harness_plugins.entailment.classifier import EntailmentClassifier
from harness_plugins.entailment.models import PairModel


@dataclass(frozen=True)
class StockScorer:
    model: PairModel
    threshold = 0.5
    """For a match with a key point."""

    def score(self, pairs: Sequence[Pair]) -> Floats:
        return np.asarray(self._runner().score(pairs))

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        pairs = [(comment.text, point.text) for comment in comments for point in points]
        return np.reshape(self._runner().one_way(pairs), (len(comments), len(points)))

    def blueprint(self) -> Blueprint:
        return Blueprint(runner="cross_encoder", models={"encoder": self.model.torch_model()})

    def _runner(self) -> Any:
        return self.model.context.runner(self.model.base.name, self.model.base.revision, self.blueprint)


class _ScorerAndMatcher(Scorer, KeyPointMatcher, Protocol): ...


class CrossEncoder(System):
    """A stock cross-encoder, for entailment or relevance. Its name on the hub stands for this system."""

    other_kinds: ClassVar[Sequence[str]] = ("keypoints", "stance")

    model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"

    def build(self, context: Context) -> _ScorerAndMatcher | Classifier:
        model = PairModel.stock(context, self.model)
        if context.kind == "stance":
            classifier: Classifier = EntailmentClassifier(model)
            return classifier
        scorer: _ScorerAndMatcher = StockScorer(model)
        return scorer
