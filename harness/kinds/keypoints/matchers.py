"""What a matcher is given. Each has `match(comments, points, topic)`; docs/keypoints.md has the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.api.components import Floats
from harness.api.errors import HarnessError
from harness.api.examples import LabelledPair, Pair
from harness.kinds.similarity.calibration import off_topic
from harness.kinds.similarity.scorers import is_supervised, score_pairs
from harness.kinds.stance.stances import CON, NEUTRAL, PRO, LabelledStance, stance_hash

SIDES = {PRO: 1.0, CON: -1.0, NEUTRAL: 0.0}


@dataclass(frozen=True)
class Statement:
    """A comment or a point."""

    text: str
    side: float | None = None
    """From -1, against the topic, to 1. It is 0 if there are no sides, and None if the matcher must tell."""


@dataclass(frozen=True)
class LabelledMatch:
    argument: LabelledStance
    point: LabelledStance
    matches: bool


def match(
    matcher: Any, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None
) -> Floats:
    """(comments, points): how surely each comment makes each point."""
    if not (comments and points):
        return np.zeros((len(comments), len(points)))
    scores = np.asarray(matcher.match(comments, points, topic), dtype=float)
    if scores.shape != (len(comments), len(points)):
        raise HarnessError(
            f"It gave shape {scores.shape} for {len(comments)} comments and {len(points)} points."
        )
    if not np.isfinite(scores).all():
        raise HarnessError("It gave scores that are NaN or infinite.")
    return scores


def match_hash(example: LabelledMatch) -> str:
    return stance_hash(example.argument)


class SimilarityMatcher:
    """Any similarity system as a matcher. It is blind to the sides."""

    def __init__(self, scorer: Any) -> None:
        self.scorer = scorer
        # Tasks and the command ask whether these are there.
        if is_supervised(scorer):
            self.fit = self._fit
        if hasattr(scorer, "embed"):
            self.embed = self._embed

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        pairs = [Pair(comment.text, point.text, topic) for comment in comments for point in points]
        _, scores = score_pairs(self.scorer, pairs)
        # Of a grid, such as the alphas, the middle stands for all.
        return np.asarray(scores[len(scores) // 2].reshape(len(comments), len(points)))

    def _fit(self, train: Sequence[LabelledMatch], dev: Sequence[LabelledMatch]) -> None:
        self.scorer.fit([*map(_as_pair, train)], [*map(_as_pair, dev)])

    def _embed(self, statements: Sequence[Statement], topic: str | None) -> Floats:
        vectors = np.asarray(self.scorer.embed([statement.text for statement in statements]))
        return off_topic(vectors, self.scorer.embed([topic])[0]) if topic else vectors


def _as_pair(example: LabelledMatch) -> LabelledPair:
    pair = Pair(example.argument.text, example.point.text, example.argument.topic)
    return LabelledPair(pair, example.matches, float(example.matches))
