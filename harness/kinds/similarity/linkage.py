"""Average-linkage clustering that never holds a table of all pairs.

The mean cosine between two groups of unit vectors is the dot product of their means. So a group is one
vector, and memory grows with the number of texts and not with its square. The vectors are the rows of a
NumPy array, or of a SciPy sparse one, which stays sparse.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats

Indices = NDArray[np.int64]

_BLOCK = 512
_SPARSE_BLOCK = 64
_DENSE_COLUMNS = 512


def average_linkage(vectors: Any, counts: Floats, threshold: float) -> Indices:
    """A label for each vector, which stands for `counts` texts. Groups merge while above the threshold."""
    means, sizes = vectors.astype(np.float32), counts.astype(np.float32)
    labels, nearest = np.arange(len(sizes)), np.zeros(len(sizes), dtype=np.int64)
    best, active = np.zeros(len(sizes), dtype=np.float32), np.ones(len(sizes), dtype=bool)
    # `means` has a row for each group in `alive`.
    stale = alive = np.arange(len(sizes))
    while len(alive) > 1:
        for rows, cosines in _cosines(means, np.searchsorted(alive, stale)):
            cosines[np.arange(len(rows)), rows] = -np.inf
            nearest[alive[rows]], best[alive[rows]] = alive[cosines.argmax(axis=1)], cosines.max(axis=1)
        # A merged group is never nearer than the nearer of its parts. So a group with no neighbour above
        # the threshold is finished, and groups that are each other's nearest can all merge at once.
        active &= best > threshold
        linked = np.flatnonzero(active & active[nearest])
        kept = linked[(nearest[nearest[linked]] == linked) & (linked < nearest[linked])]
        if len(linked) and not len(kept):
            # Rounding can leave a ring of near ties.
            kept = linked[[best[linked].argmax()]]
        gone = nearest[kept]
        renamed = np.arange(len(sizes))
        renamed[gone], active[gone] = kept, False
        labels, into, before = renamed[labels], renamed[alive], sizes[alive]
        sizes[kept] += sizes[gone]
        alive = np.flatnonzero(active)
        means = _sums(means, before / sizes[into], np.where(active[into], np.searchsorted(alive, into), -1))
        stale = np.flatnonzero(active & (~active[nearest] | np.isin(nearest, kept)))
    return labels


def dot_with_group(vectors: Any, counts: Floats, labels: Indices) -> Floats:
    """Each vector's dot product with the sum of its group."""
    sums = _sums(vectors, counts, labels)
    if isinstance(vectors, np.ndarray):
        return np.asarray(np.einsum("tw,tw->t", vectors, sums[labels]))
    # A copy of its group's sum for each text would not be sparse.
    sums.sort_indices()
    products = vectors.copy()
    products.data *= sums[labels.repeat(np.diff(vectors.indptr)), vectors.indices]
    return np.asarray(products.sum(axis=1))


def compact(vectors: Any) -> Any:
    """A sparse array without its empty columns, of which hashed features leave millions."""
    from scipy.sparse import csr_array

    rows = csr_array(vectors, dtype=np.float32)
    is_used = np.zeros(rows.shape[1], dtype=bool)
    is_used[rows.indices] = True
    columns = (is_used.cumsum(dtype=np.int32) - 1)[rows.indices]
    return csr_array((rows.data, columns, rows.indptr), (rows.shape[0], max(is_used.sum(), 1)))


def _sums(vectors: Any, weights: Floats, targets: Indices) -> Any:
    """Row i is the weighted sum of the vectors whose target is i. The target -1 leaves a vector out."""
    from scipy.sparse import csr_array

    used = np.flatnonzero(targets >= 0).astype(np.int32)
    places = (targets[used].astype(np.int32), used)
    return csr_array((weights[used], places), (targets.max() + 1, len(targets))) @ vectors


def _cosines(means: Any, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
    """Some of the rows at a time, with their dot products with every row."""
    if isinstance(means, np.ndarray):
        for start in range(0, len(rows), _BLOCK):
            yield (block := rows[start : start + _BLOCK]), means[block] @ means.T
        return
    # A sparse product's work is the square of each column's count, so the fullest columns are made dense.
    by_count = np.argsort(-np.bincount(means.indices, minlength=means.shape[1]))
    common, rare = means[:, by_count[:_DENSE_COLUMNS]].toarray(), means[:, by_count[_DENSE_COLUMNS:]]
    transposed = rare.T.tocsr()
    for start in range(0, len(rows), _SPARSE_BLOCK):
        block = rows[start : start + _SPARSE_BLOCK]
        yield block, common[block] @ common.T + (rare[block] @ transposed).toarray()
