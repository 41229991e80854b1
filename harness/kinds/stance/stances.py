"""What a stance system is given, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.api.components import Floats
from harness.api.errors import HarnessError
from harness.storage.hashing import Case, digest

STANCES = PRO, CON, NEUTRAL = "pro", "con", "neutral"
"""In the order of a classifier's columns."""
# An indirect argument looks half neutral to a model, and a text that is off topic looks wholly so.
_SURELY_NEUTRAL = 0.7


@dataclass(frozen=True)
class LabelledStance:
    text: str
    topic: str
    """A claim."""
    stance: str
    """`pro`, `con` or `neutral`."""


def classify(classifier: Any, pairs: Sequence[tuple[str, str]]) -> Floats:
    """(pairs, 3): the probability of each of `STANCES`, for each text and its topic."""
    probabilities = np.asarray(classifier.classify(pairs), dtype=float) if pairs else np.zeros((0, 3))
    if probabilities.shape != (len(pairs), len(STANCES)):
        raise HarnessError(f"It gave shape {probabilities.shape} for {len(pairs)} texts and three stances.")
    if not ((probabilities >= 0) & (probabilities <= 1 + 1e-3)).all():
        raise HarnessError("It gave probabilities that are not between 0 and 1.")
    return probabilities.clip(max=1)


def stance_scores(probabilities: Floats) -> Floats:
    """From -1, surely against, to 1, surely for."""
    return np.asarray(probabilities[:, 0] - probabilities[:, 1])


def stances_of(probabilities: Floats) -> list[str]:
    sides = np.where(stance_scores(probabilities) > 0, PRO, CON)
    return [*map(str, np.where(probabilities[:, 2] > _SURELY_NEUTRAL, NEUTRAL, sides))]


def stance_hash(example: LabelledStance, case: Case = str.casefold) -> str:
    return digest(case(example.text).split(), case(example.topic).split())[:12]
