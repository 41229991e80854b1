import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from harness.kinds.similarity.linkage import average_linkage


@pytest.mark.parametrize("seed", range(12))
def test_it_finds_scipys_groups(seed):
    generator = np.random.default_rng(seed)
    vectors = generator.standard_normal((600 if seed == 0 else 80, 5))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    counts, threshold = generator.integers(1, 4, len(vectors)), generator.uniform(-0.3, 0.95)
    ours = average_linkage(vectors, counts, threshold).repeat(counts)
    theirs = fcluster(linkage(vectors.repeat(counts, axis=0), "average", "cosine"), 1 - threshold, "distance")
    assert ((ours[:, None] == ours) == (theirs[:, None] == theirs)).all()


def test_ties_and_zero_vectors():
    vectors = np.array([[1, 0]] * 4 + [[0, 1]] * 3 + [[0, 0]])
    assert average_linkage(vectors, np.ones(8), 0.5).tolist() == [0, 0, 0, 0, 4, 4, 4, 7]
