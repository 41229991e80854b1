from itertools import combinations

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering

import harness
from harness.kinds.similarity.corpora.ukp import read_sample
from harness.kinds.similarity.tasks.clustering import ClusteringTask

CORPUS = read_sample()


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.7])
def test_a_pair_passes_a_threshold_if_average_linkage_joins_it(threshold):
    scorer = harness.build("random")
    rows = ClusteringTask("sample", CORPUS).predict(lambda: scorer, "test").rows
    cluster = {}
    for topic in {example.pair.topic for example in CORPUS.examples}:
        pairs = [example.pair for example in CORPUS.examples if example.pair.topic == topic]
        texts = sorted({text for pair in pairs for text in (pair.first, pair.second)})
        distances = np.zeros((len(texts),) * 2)
        for (i, a), (j, b) in combinations(enumerate(texts), 2):
            distances[i, j] = distances[j, i] = 1 - scorer.score([harness.Pair(a, b)])[0]
        model = AgglomerativeClustering(
            None, metric="precomputed", linkage="average", distance_threshold=1 - threshold
        )
        cluster |= dict(zip(texts, model.fit_predict(distances), strict=True))
    pairs = [CORPUS.examples[row["id"]].pair for row in rows]
    together = [cluster[pair.first] == cluster[pair.second] for pair in pairs]
    assert [row["score"] > threshold for row in rows] == together
    assert any(together)
