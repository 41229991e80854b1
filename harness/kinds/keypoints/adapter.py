"""Any similarity system as a matcher. It is blind to the sides."""

from collections.abc import Sequence

from harness.api.components import Floats
from harness.api.examples import LabelledPair, Pair
from harness.kinds.keypoints.protocols import LabelledMatch, Statement
from harness.kinds.similarity.calibration import off_topic
from harness.kinds.similarity.wrapper import ScorerWrapper


class SimilarityMatcher:
    def __init__(self, built: object) -> None:
        """From a scorer, or from its wrapper, which also knows the threshold that its system ships."""
        self.scorer = built if isinstance(built, ScorerWrapper) else ScorerWrapper(built)
        self.supervised = self.scorer.supervised
        # It has only those abilities that the scorer has.
        if self.scorer.learns and self.supervised:
            self.fit = self._fit
        if self.scorer.embeds:
            self.embed = self._embed

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        pairs = [Pair(comment.text, point.text, topic) for comment in comments for point in points]
        return self.scorer.scores(pairs).reshape(len(comments), len(points))

    def _fit(self, train: Sequence[LabelledMatch], dev: Sequence[LabelledMatch]) -> None:
        self.scorer.fit([*map(_as_pair, train)], [*map(_as_pair, dev)])

    def _embed(self, statements: Sequence[Statement], topic: str | None) -> Floats:
        vectors = self.scorer.embed([statement.text for statement in statements])
        return off_topic(vectors, self.scorer.embed([topic])[0]) if topic else vectors


def _as_pair(example: LabelledMatch) -> LabelledPair:
    pair = Pair(example.argument.text, example.point.text, example.argument.topic or None)
    return LabelledPair(pair, example.matches, float(example.matches))
