"""Similarity systems that need no model."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from harness import Calibration, Context, Floats, LabelledPair, Pair, System
from harness_plugins.calibrations import SHIPPED


@dataclass(frozen=True)
class RandomScorer:
    seed: int

    def score(self, pairs: Sequence[Pair]) -> Floats:
        # Seeded by the pair, so that its score depends on neither its batch nor its order.
        return np.array(
            [random.Random(repr((self.seed, sorted((p.first, p.second))))).random() for p in pairs]
        )


class Random(System):
    """A uniform random score."""

    def build(self, context: Context) -> RandomScorer:
        return RandomScorer(context.seed)


class TfidfScorer:
    """Until it is fitted, all n-grams weigh the same."""

    supervised = False

    def __init__(self) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer

        # Hashed, so that a new topic's words count as rare. A vocabulary would drop them.
        counts = {"alternate_sign": False, "norm": None}
        self._counters = [
            HashingVectorizer(**counts),
            HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), **counts),
        ]
        self._weighers = self._fitted([""], use_idf=False)

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None:
        if texts := sorted({text for each in train for text in (each.pair.first, each.pair.second)}):
            self._weighers = self._fitted(texts, use_idf=True)

    def score(self, pairs: Sequence[Pair]) -> Floats:
        return np.asarray(self.cosines(pairs).mean(axis=0))

    def cosines(self, pairs: Sequence[Pair]) -> Floats:
        """(2, pairs): by words, and by character n-grams."""
        cosines = np.zeros((len(self._counters), len(pairs)))
        texts, rows = np.unique(np.array([(p.first, p.second) for p in pairs], object), return_inverse=True)
        for found, counter, weigher in zip(cosines, self._counters, self._weighers, strict=True):
            if pairs:
                vectors = weigher.transform(counter.transform(texts))
                found[:] = np.ravel(vectors[rows[:, 0]].multiply(vectors[rows[:, 1]]).sum(axis=1))
        return cosines

    def _fitted(self, texts: Sequence[str], *, use_idf: bool) -> list[Any]:
        from sklearn.feature_extraction.text import TfidfTransformer

        return [
            TfidfTransformer(use_idf=use_idf, sublinear_tf=True).fit(counter.transform(texts))
            for counter in self._counters
        ]


class Tfidf(System):
    """The mean of two tf-idf cosines, by words and by character n-grams. It reads no labels."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("tfidf")

    def build(self, context: Context) -> TfidfScorer:
        return TfidfScorer()
