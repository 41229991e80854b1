"""Any cross-encoder on the hub, as a system."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from harness import Blueprint, Context, Floats, Pair, Statement, System
from harness_plugins.sides.models import PairModel
from harness_plugins.sides.stance import Classifier


@dataclass(frozen=True)
class _Stock:
    model: PairModel
    runner: ClassVar[str]

    def blueprint(self) -> Blueprint:
        return Blueprint(runner=self.runner, models={"encoder": self.model.torch_model()})

    def _opened(self) -> Any:
        base = self.model.base
        return self.model.context.runner(base.name, f"{self.runner} {base.revision}", self.blueprint)


class StockScorer(_Stock):
    runner = "cross_encoder"

    def score(self, pairs: Sequence[Pair]) -> Floats:
        scores: Floats = self._opened().score(pairs)
        return scores


class StockMatcher(_Stock):
    runner = "cross_matcher"
    threshold = 0.5

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        scores: Floats = self._opened().match(comments, points, topic)
        return scores


class CrossEncoder(System):
    """A stock cross-encoder, for entailment or relevance. Its name on the hub stands for this system."""

    other_kinds: ClassVar[Sequence[str]] = ("keypoints", "stance")

    model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"

    def build(self, context: Context) -> StockScorer | StockMatcher | Classifier:
        model = PairModel.stock(context, self.model)
        if context.kind == "stance":
            return Classifier(model)
        return StockMatcher(model) if context.kind == "keypoints" else StockScorer(model)
