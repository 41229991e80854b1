"""The UKP protocol after average-linkage clustering of each topic's sentences.

A pair is given the score at which its two sentences' clusters merge. It shares a cluster at a threshold
exactly if that score exceeds it, so the rest of the protocol applies as it is.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from harness.api.components import Floats
from harness.api.errors import UsageError
from harness.api.examples import Pair, Row
from harness.kinds.similarity.protocols import Grid
from harness.kinds.similarity.tasks.binary import SimilarityTask
from harness.kinds.similarity.wrapper import ScorerWrapper


class ClusteringTask(SimilarityTask):
    def inputs(self, split: str) -> list[Row]:
        raise UsageError("Clustering scores every two sentences of a topic, so it needs a system. Use ukp.")

    def rows_from(self, given: Sequence[Row], split: str) -> list[Row]:
        return self.inputs(split)

    def _score_pairs(self, scorer: ScorerWrapper, pairs: Sequence[Pair]) -> tuple[Grid, Floats]:
        topics: dict[str | None, dict[str, int]] = {}
        for pair in pairs:
            sentences = topics.setdefault(pair.topic, {})
            for text in (pair.first, pair.second):
                sentences.setdefault(text, len(sentences))
        every = [[Pair(*both, topic) for both in combinations(texts, 2)] for topic, texts in topics.items()]
        grid, scores = scorer.score_grid([pair for in_topic in every for pair in in_topic])
        by_topic = np.split(scores, np.cumsum([len(in_topic) for in_topic in every])[:-1], axis=1)
        merges = {
            topic: np.array([_merge_scores(row) for row in rows])
            for topic, rows in zip(topics, by_topic, strict=True)
        }
        found = [merges[p.topic][:, topics[p.topic][p.first], topics[p.topic][p.second]] for p in pairs]
        return grid, np.array(found).T


def _merge_scores(scores: Floats) -> Floats:
    """From the scores of all pairs, in the order of `combinations`, to a square table."""
    from scipy.cluster.hierarchy import cophenet, linkage
    from scipy.spatial.distance import squareform

    top = scores.max(initial=1)
    heights = cophenet(linkage(top - scores, "average")) if len(scores) else scores
    # Rounded, so that a score that is exactly a threshold comes back as that.
    return np.asarray((top - squareform(heights)).round(12))
