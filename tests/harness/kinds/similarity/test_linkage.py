import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from harness.kinds.similarity.linkage import average_linkage, compact, dot_with_group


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


@pytest.mark.parametrize("seed", range(6))
def test_sparse_vectors_give_what_dense_ones_do(seed, monkeypatch):
    monkeypatch.setattr("harness.kinds.similarity.linkage._DENSE_COLUMNS", 20 * seed)
    generator = np.random.default_rng(seed)
    vectors = generator.random((150, 60)) * (generator.random((150, 60)) < 0.1) * (np.arange(60) % 7 > 0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    counts, threshold = generator.integers(1, 4, len(vectors)), generator.uniform(0, 0.6)
    labels, sparse = average_linkage(vectors, counts, threshold), compact(csr_array(vectors))
    assert average_linkage(sparse, counts, threshold).tolist() == labels.tolist()
    expected = (vectors @ vectors.T * (labels[:, None] == labels)) @ counts
    for form in (vectors, sparse):
        assert dot_with_group(form, counts, labels) == pytest.approx(expected, rel=1e-5)
