"""What a similarity system builds: a `Scorer`, with any of the other abilities below."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import ArrayLike

from harness.api.examples import Pair

Grid = Sequence[Mapping[str, float]]


class Scorer(Protocol):
    def score(self, pairs: Sequence[Pair]) -> ArrayLike:
        """A number for each pair. Higher is more alike."""


class TunableScorer(Protocol):
    """A scorer with alternatives that the task chooses among on dev data."""

    grid: Grid

    def score_grid(self, pairs: Sequence[Pair]) -> ArrayLike:
        """Scores of shape (grid, pairs), in one call so that the alternatives share their work."""


class EmbeddingScorer(Protocol):
    """A scorer that `cluster` and `search` need not ask about every pair."""

    def embed(self, texts: Sequence[str]) -> ArrayLike:
        """A unit vector for each text."""


class SparseScorer(Protocol):
    """The same, without dense embeddings."""

    def sparse_vectors(self, texts: Sequence[str]) -> Any:
        """A SciPy sparse matrix with a row for each text. The dot product of two rows is their score."""


class CorpusScorer(Protocol):
    """A scorer that, for want of training data, weighs words by the texts that it is to score."""

    def corpus_statistics(self, texts: Iterable[str]) -> Any:
        """From one pass over a whole file or request."""

    def score(self, pairs: Sequence[Pair], statistics: Any) -> ArrayLike:
        """For each batch of it."""
