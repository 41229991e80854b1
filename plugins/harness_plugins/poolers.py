"""From token vectors to one vector."""

import numpy as np

from harness import Floats


class MeanPooler:
    """The weighted mean of the token vectors."""

    def pool(self, vectors: Floats, weights: Floats) -> Floats:
        # Not a matrix product, whose idle threads would spin while the encoder needs the cores.
        return np.asarray(np.einsum("t,tw->w", weights, vectors) / weights.sum())
