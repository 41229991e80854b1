"""A given number of groups.

Average linkage, stopped at that number, would give one huge group and a few stray texts.
"""

import warnings
from typing import Any

import numpy as np

from harness.api.components import Floats
from harness.kinds.similarity.linkage import Indices

# The centres are dense, so sparse vectors keep only their fullest columns.
_MOST_COLUMNS = 20_000


def k_means(vectors: Any, counts: Floats, groups: int) -> Indices:
    """A label for each vector, which stands for `counts` texts. Equal vectors always share one."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if not isinstance(vectors, np.ndarray):
        vectors = vectors[:, np.argsort(-np.bincount(vectors.indices, minlength=1))[:_MOST_COLUMNS]]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = KMeans(min(groups, len(counts)), n_init=10, random_state=0)
        return np.asarray(model.fit_predict(vectors, sample_weight=counts), np.int64)
