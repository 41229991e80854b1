"""`same_point`: the same aspect, and the same side."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from harness import Blueprint, Calibration, Context, Floats, Pair, Scorer
from harness.provisional import SidedMatcher
from harness_plugins.aspect.systems import Aspect, AspectScorer
from harness_plugins.calibrations import SHIPPED
from harness_plugins.entailment.assembly import Assembly
from harness_plugins.entailment.models import PairModel
from harness_plugins.keypoints.saved import pair_model

_ASPECT = SHIPPED["aspect"]
# Just under the thresholds: a claim and its denial are not similar, but have more in common than most pairs.
_SETTINGS = {
    "ceiling": 0.9 * _ASPECT.threshold,
    "ceiling_without_topic": 0.9 * _ASPECT.threshold_for(None),
    # Between these probabilities of a contradiction, the score goes from its own to the ceiling.
    "opposed": [0.15, 0.35],
}


class SamePointScorer:
    reads_topic = True

    def __init__(self, aspect: AspectScorer, sides: PairModel) -> None:
        self._aspect, self._sides = aspect, Assembly("sided_matcher", {"sides": sides}, _SETTINGS)

    def score(self, pairs: Sequence[Pair]) -> Floats:
        return self._runner.score(pairs)

    def blueprint(self) -> Blueprint:
        aspect, sides = self._aspect.blueprint(), self._sides.blueprint()
        return replace(sides, models={**aspect.models, **sides.models}, heads=aspect.heads)

    @cached_property
    def _runner(self) -> SidedMatcher:
        graphs, encoders = self._aspect.parts()
        return SidedMatcher(graphs | self._sides.graphs(), self._sides.settings, None, encoders=encoders)


class SamePoint(Aspect):
    """As `aspect`, but two arguments that contradict each other are not similar."""

    calibration: ClassVar[Calibration | None] = _ASPECT

    sides: str | None = None
    """A trained folder of `point_match`, whose cross-encoder tells whether two arguments are opposed."""

    def build(self, context: Context) -> Scorer:  # type: ignore[override]
        return SamePointScorer(super().build(context), pair_model(context, self.sides))
