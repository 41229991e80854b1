"""The work that needs a model, in batches that may run on a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from harness.api.components import Floats
from harness.api.progress import between_steps, progress
from harness.engine.ray_cluster import Cluster, in_order
from harness.kinds.keypoints.protocols import Statement
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.similarity.runners.base import unit

_BATCH = 250
_LANDMARKS = 32


@dataclass(frozen=True)
class Models:
    matcher: MatcherWrapper
    cluster: Cluster | None = None

    def stances(self, texts: Sequence[str], topic: str | None) -> list[tuple[str | None, float]]:
        """Each text's stance and its score. Without a topic there are no sides."""
        if not topic:
            return [(None, 0.0)] * len(texts)
        return self._in_batches(MatcherWrapper.stances, [(text, topic) for text in texts], "Finding sides")

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        work = partial(MatcherWrapper.match, points=points, topic=topic)
        return np.reshape(self._in_batches(work, comments, "Matching"), (len(comments), len(points)))

    def embed(self, statements: Sequence[Statement], topic: str | None) -> Floats:
        """Unit vectors. Where a matcher has none, a text's scores with a few of the others stand in."""
        if self.matcher.embeds:
            return np.array(
                self._in_batches(partial(MatcherWrapper.embed, topic=topic), statements, "Grouping")
            )
        scores = self.match(statements, statements[:: len(statements) // _LANDMARKS + 1], topic)
        scores -= scores.mean(axis=0)
        return unit(scores - scores.mean(axis=1, keepdims=True))

    def _in_batches(self, work: Callable[..., Any], items: Sequence[Any], description: str) -> list[Any]:
        batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
        answers, results = in_order(self.matcher, work, batches, self.cluster), list[Any]()
        for _ in progress(batches, description):
            # One bar for the whole step, and none for each batch.
            with between_steps(lambda: None):
                results.extend(next(answers))
        return results
