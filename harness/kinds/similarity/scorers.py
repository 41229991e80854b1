"""Asking a scorer for scores. Every scorer has `score(pairs)`, and may follow the protocols below."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from harness.api.components import Floats
from harness.api.errors import HarnessError
from harness.api.examples import LabelledPair, Pair

Grid = Sequence[Mapping[str, float]]


@runtime_checkable
class TunableScorer(Protocol):
    """A scorer with alternatives that the task chooses among on dev data."""

    grid: Sequence[Mapping[str, float]]

    def score_grid(self, pairs: Sequence[Pair]) -> Floats:
        """Scores of shape (grid, pairs), in one call so that the alternatives share their work."""


@runtime_checkable
class SupervisedScorer(Protocol):
    """A scorer that learns from labels. The task builds and fits one for each fold."""

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None: ...


@runtime_checkable
class CorpusScorer(Protocol):
    """A scorer that, for want of training data, weighs words by the texts that it is to score."""

    def corpus_statistics(self, texts: Iterable[str]) -> Any:
        """From one pass over a whole file or request. Each batch then goes to `score(pairs, statistics)`."""


@runtime_checkable
class SparseScorer(Protocol):
    """A scorer that `cluster` need not ask about every pair, though it has no dense embeddings."""

    def sparse_vectors(self, texts: Sequence[str]) -> Any:
        """A SciPy sparse matrix with a row for each text. The dot product of two rows is their score."""


def score_pairs(scorer: Any, pairs: Sequence[Pair], statistics: object = None) -> tuple[Grid, Floats]:
    """The scorer's grid, which is one empty point if it has none, and scores of shape (grid, pairs)."""
    grid: Grid
    if statistics is not None:
        grid, scores = [{}], np.asarray([scorer.score(pairs, statistics)], dtype=float)
    elif isinstance(scorer, TunableScorer):
        grid, scores = scorer.grid, np.asarray(scorer.score_grid(pairs), dtype=float)
    else:
        grid, scores = [{}], np.asarray([scorer.score(pairs)], dtype=float)
    if scores.shape != (len(grid), len(pairs)):
        raise HarnessError(f"It gave scores of shape {scores.shape[1:]} for {len(pairs)} pairs.")
    if not np.isfinite(scores).all():
        raise HarnessError("It gave scores that are NaN or infinite.")
    return grid, scores


def is_supervised(scorer: Any) -> bool:
    return isinstance(scorer, SupervisedScorer) and getattr(scorer, "supervised", True)
