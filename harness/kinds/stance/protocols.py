"""What a stance system builds, and what it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from harness.api.components import Floats
from harness.storage.hashing import Case, digest

STANCES = PRO, CON, NEUTRAL = "pro", "con", "neutral"
"""In the order of a classifier's columns."""


@dataclass(frozen=True)
class LabelledStance:
    text: str
    topic: str
    """A claim."""
    stance: str
    """`pro`, `con` or `neutral`."""


class Classifier(Protocol):
    def classify(self, pairs: Sequence[tuple[str, str]]) -> ArrayLike:
        """(pairs, 3): the probabilities of pro, con and neutral, for each text and its topic."""


def stance_scores(probabilities: Floats) -> Floats:
    """From -1, surely against, to 1, surely for."""
    return np.asarray(probabilities[:, 0] - probabilities[:, 1])


def stance_hash(example: LabelledStance, case: Case = str.casefold) -> str:
    return digest(case(example.text).split(), case(example.topic).split())[:12]
