"""Similarity systems that need no model."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from harness import Calibration, Context, Floats, LabelledPair, Pair
from harness_plugins.bases import SimilaritySystem
from harness_plugins.calibrations import SHIPPED


@dataclass(frozen=True)
class RandomScorer:
    seed: int

    def score(self, pairs: Sequence[Pair]) -> Floats:
        # Seeded by the pair, so that its score depends on neither its batch nor its order.
        return np.array(
            [random.Random(repr((self.seed, sorted((p.first, p.second))))).random() for p in pairs]
        )


class Random(SimilaritySystem):
    """A uniform random score."""

    def build(self, context: Context) -> RandomScorer:
        return RandomScorer(context.seed)


_FEATURES = 2**20


@dataclass(frozen=True, eq=False)
class DocumentCounts:
    texts: int
    frequencies: NDArray[np.int32]
    """(2, features): in how many of the texts each word, and each character n-gram, occurs."""


class TfidfScorer:
    """The idf is that of its training texts. Without any, it is that of the texts to be scored."""

    supervised = False

    def __init__(self) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer

        # Hashed, so that a new topic's words count as rare. A vocabulary would drop them.
        counts = {"alternate_sign": False, "norm": None, "n_features": _FEATURES}
        self._counters = [
            HashingVectorizer(**counts),
            HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), **counts),
        ]
        self._learnt: DocumentCounts | None = None

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None:
        self._learnt = self.corpus_statistics(_texts(example.pair for example in train)) if train else None

    def corpus_statistics(self, texts: Iterable[str]) -> DocumentCounts:
        """Each distinct text counts once, and only its hash is kept."""
        seen, remaining = set[int](), iter(texts)
        frequencies = np.zeros((len(self._counters), _FEATURES), np.int32)
        while batch := {hash(text): text for text in islice(remaining, 2000)}:
            new = [text for key, text in batch.items() if key not in seen]
            seen.update(batch)
            for row, counter in zip(frequencies, self._counters if new else (), strict=False):
                np.add.at(row, counter.transform(new).indices, 1)
        return DocumentCounts(len(seen), frequencies)

    def score(self, pairs: Sequence[Pair], statistics: DocumentCounts | None = None) -> Floats:
        counts = self._learnt or statistics or self.corpus_statistics(_texts(pairs))
        return np.asarray(self.cosines(pairs, counts).mean(axis=0))

    def cosines(self, pairs: Sequence[Pair], counts: DocumentCounts | None = None) -> Floats:
        """(2, pairs): by words, and by character n-grams. Without `counts`, all n-grams weigh the same."""
        cosines = np.zeros((len(self._counters), len(pairs)))
        texts, rows = np.unique(np.array([(p.first, p.second) for p in pairs], object), return_inverse=True)
        for index, vectors in enumerate(self._unit_vectors(texts, counts) if pairs else ()):
            cosines[index] = np.ravel(vectors[rows[:, 0]].multiply(vectors[rows[:, 1]]).sum(axis=1))
        return cosines

    def sparse_vectors(self, texts: Sequence[str]) -> Any:
        """A SciPy matrix with a row for each text. The dot product of two rows is their score."""
        from scipy.sparse import hstack

        parts = self._unit_vectors(texts, self._learnt or self.corpus_statistics(texts))
        return hstack([part.astype(np.float32) for part in parts], "csr") * len(self._counters) ** -0.5

    def _unit_vectors(self, texts: Iterable[str], counts: DocumentCounts | None) -> Iterator[Any]:
        from sklearn.preprocessing import normalize

        for index, counter in enumerate(self._counters):
            vectors = counter.transform(texts)
            vectors.data = 1 + np.log(vectors.data)
            if counts:
                vectors.data *= 1 + np.log(
                    (1 + counts.texts) / (1 + counts.frequencies[index, vectors.indices])
                )
            yield normalize(vectors, copy=False)


def _texts(pairs: Iterable[Pair]) -> Iterator[str]:
    return (text for pair in pairs for text in (pair.first, pair.second))


class Tfidf(SimilaritySystem):
    """The mean of two tf-idf cosines, by words and by character n-grams. It reads no labels."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("tfidf")

    def build(self, context: Context) -> TfidfScorer:
        return TfidfScorer()
