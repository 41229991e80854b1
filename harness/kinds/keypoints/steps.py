"""The work that needs a model, in batches that may run on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from harness.api.components import Floats
from harness.api.progress import between_steps, progress
from harness.kinds.keypoints.matchers import Statement, match
from harness.kinds.similarity.runners.base import unit
from harness.kinds.stance.stances import classify

Work = Callable[[Any, Sequence[Any]], Floats]
"""From what a system built, and a batch, to a row for each item."""
Spread = Callable[[Work, Iterable[Sequence[Any]]], Iterator[Floats]]
"""Does the work on each batch, here or elsewhere, and gives the results in order."""

_BATCH = 250
_LANDMARKS = 32


@dataclass(frozen=True)
class Steps:
    matcher: Any
    threshold: float
    """A comment makes a point if its score is greater."""
    on_matcher: Spread
    on_classifier: Spread | None
    """None if nothing tells the sides."""

    @classmethod
    def of(cls, matcher: Any, threshold: float) -> "Steps":
        def here(work: Work, batches: Iterable[Sequence[Any]]) -> Iterator[Floats]:
            return (work(matcher, batch) for batch in batches)

        return cls(matcher, threshold, here, here if hasattr(matcher, "classify") else None)

    def classify(self, texts: Sequence[str], topic: str) -> Floats:
        assert self.on_classifier
        pairs = [(text, topic) for text in texts]
        return _in_batches(self.on_classifier, classify, pairs, "Finding sides").reshape(-1, 3)

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        scores = _in_batches(
            self.on_matcher, partial(match, points=points, topic=topic), comments, "Matching"
        )
        return scores.reshape(len(comments), len(points))

    def embed(self, statements: Sequence[Statement], topic: str | None) -> Floats:
        """Unit vectors. Where a matcher has none, a text's scores with a few of the others stand in."""
        if hasattr(self.matcher, "embed"):
            return _in_batches(self.on_matcher, partial(_embed, topic=topic), statements, "Grouping")
        scores = self.match(statements, statements[:: len(statements) // _LANDMARKS + 1], topic)
        scores -= scores.mean(axis=0)
        return unit(scores - scores.mean(axis=1, keepdims=True))


def _embed(matcher: Any, statements: Sequence[Statement], topic: str | None) -> Floats:
    return np.asarray(matcher.embed(statements, topic), np.float32)


def _in_batches(spread: Spread, work: Work, items: Sequence[Any], description: str) -> Floats:
    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    results, found = spread(work, batches), []
    for _ in progress(batches, description):
        # One bar for the whole step, and none for each batch.
        with between_steps(lambda: None):
            found.append(next(results))
    return np.concatenate(found) if found else np.zeros(0)
