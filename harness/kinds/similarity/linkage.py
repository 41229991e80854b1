"""Average-linkage clustering that never holds a table of all pairs.

The mean cosine between two groups of unit vectors is the dot product of their means. So a group is one
vector, and memory grows with the number of texts and not with its square.
"""

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats

_BLOCK = 512


def average_linkage(vectors: Floats, counts: Floats, threshold: float) -> NDArray[np.int64]:
    """A label for each vector, which stands for `counts` texts. Groups merge while above the threshold."""
    means, sizes = vectors.astype(np.float32), counts.astype(np.float32)
    labels, nearest = np.arange(len(means)), np.zeros(len(means), dtype=np.int64)
    best, active = np.zeros(len(means), dtype=np.float32), np.ones(len(means), dtype=bool)
    stale = np.arange(len(means))
    while len(alive := np.flatnonzero(active)) > 1:
        others = means[alive]
        for start in range(0, len(stale), _BLOCK):
            block = stale[start : start + _BLOCK]
            cosines = means[block] @ others.T
            cosines[np.arange(len(block)), np.searchsorted(alive, block)] = -np.inf
            nearest[block], best[block] = alive[cosines.argmax(axis=1)], cosines.max(axis=1)
        # A merged group is never nearer than the nearer of its parts. So a group with no neighbour above
        # the threshold is finished, and groups that are each other's nearest can all merge at once.
        active &= best > threshold
        alive = np.flatnonzero(active)
        linked = alive[active[nearest[alive]]]
        kept = linked[(nearest[nearest[linked]] == linked) & (linked < nearest[linked])]
        if len(linked) and not len(kept):
            # Rounding can leave a ring of near ties.
            kept = linked[[best[linked].argmax()]]
        gone = nearest[kept]
        share = (sizes[gone] / (sizes[kept] + sizes[gone]))[:, None]
        means[kept] += share * (means[gone] - means[kept])
        sizes[kept] += sizes[gone]
        renamed = np.arange(len(means))
        renamed[gone], active[gone] = kept, False
        labels = renamed[labels]
        stale = np.flatnonzero(active & (~active[nearest] | np.isin(nearest, kept)))
    return labels
