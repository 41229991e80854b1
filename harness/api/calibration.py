"""What a deployed system was tuned to, and on which data."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from harness.api.components import Floats
from harness.api.examples import Pair


class Exposure(BaseModel):
    """Data that a system was trained or tuned on."""

    source: str
    items: int
    marks: list[str]
    """Hashes of the corpus or of its pairs. A task that tests on one of them marks the entry in-sample."""


class Calibration(BaseModel):
    """What a deployed similarity system needs beyond its weights."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    threshold: float
    """A pair is similar if its score is greater."""
    threshold_without_topic: float | None = None
    """For a system that takes the topic out, whose scores are higher when it is given none."""
    alpha: float | None = None
    tuned_on: Exposure

    def threshold_for(self, topic: str | None) -> float:
        return (
            self.threshold if topic or self.threshold_without_topic is None else self.threshold_without_topic
        )

    def decide(self, pairs: Sequence[Pair], scores: Floats) -> NDArray[np.bool_]:
        return scores > np.array([self.threshold_for(pair.topic) for pair in pairs])
