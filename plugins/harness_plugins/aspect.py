"""Our similarity systems. They match two arguments token by token, with their topic taken out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harness import Context, Encoder, Floats, HarnessError, LabelledPair, Pair, System, Tokens, UsageError
from harness_plugins.baselines import TfidfScorer

# So many pairs' token vectors fit in the memo.
_CHUNK = 2000


@dataclass(frozen=True)
class _Reading:
    """A text's vectors, as unit vectors."""

    mean: Floats
    tokens: Floats
    weights: Floats
    """Each token's squared length. Words that only name the topic have little left."""

    @classmethod
    def of(cls, text: Tokens, topic: Tokens | None) -> "_Reading":
        vectors = text.vectors
        if topic is not None:
            direction = _unit(topic.vectors.mean(axis=0))
            vectors = vectors - np.outer(vectors @ direction, direction)
        words = vectors[text.offsets[:, 1] > text.offsets[:, 0]]
        return cls(_unit(vectors.mean(axis=0)), _unit(words), np.square(words).sum(axis=1))

    def likeness(self, other: "_Reading") -> list[float]:
        """The cosine of the means, then how well each text is covered by the other, the lesser first."""
        if not (self.weights.any() and other.weights.any()):
            return [0, 0, 0]
        cosines = self.tokens @ other.tokens.T
        sides = ((cosines.max(axis=1), self.weights), (cosines.max(axis=0), other.weights))
        return [float(self.mean @ other.mean), *sorted(float(best @ w / w.sum()) for best, w in sides)]


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12))


def _likeness(encoder: Encoder, pairs: Sequence[Pair]) -> Floats:
    """(pairs, 3)"""
    found = []
    for start in range(0, len(pairs), _CHUNK):
        chunk = pairs[start : start + _CHUNK]
        arguments = dict.fromkeys((text, pair.topic) for pair in chunk for text in (pair.first, pair.second))
        texts = list(dict.fromkeys(text for each in arguments for text in each if text is not None))
        encoded = dict(zip(texts, encoder.encode(texts), strict=True))
        read = {(text, on): _Reading.of(encoded[text], encoded[on] if on else None) for text, on in arguments}
        found += [read[each.first, each.topic].likeness(read[each.second, each.topic]) for each in chunk]
    return np.array(found).reshape(-1, 3)


@dataclass(frozen=True)
class AspectScorer:
    encoders: Sequence[Encoder]

    def score(self, pairs: Sequence[Pair]) -> Floats:
        coverage = np.array([_likeness(encoder, pairs)[:, 1:] for encoder in self.encoders])
        return np.asarray(coverage.mean(axis=(0, 2)))


@dataclass
class TunedScorer:
    encoders: Sequence[Encoder]
    _model: Any = None

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        if len(set(labels := [each.similar for each in train])) < 2:
            raise UsageError("aspect_tuned needs both similar and dissimilar training pairs.")
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        self._model = model.fit(self._features([each.pair for each in train]), labels)

    def score(self, pairs: Sequence[Pair]) -> Floats:
        if self._model is None:
            raise HarnessError("aspect_tuned is not trained. Call `fit` first.")
        return np.asarray(self._model.predict_proba(self._features(pairs))[:, 1] if pairs else [])

    def _features(self, pairs: Sequence[Pair]) -> Floats:
        without_topic = [replace(pair, topic=None) for pair in pairs]
        return np.column_stack(
            [
                *(_likeness(encoder, each) for encoder in self.encoders for each in (pairs, without_topic)),
                TfidfScorer().cosines(pairs)[1],
                np.sort(np.log1p([(len(pair.first), len(pair.second)) for pair in pairs])),
            ]
        )


class _Matching(System):
    encoder: str = "sentence_transformer"
    models: str = "all-mpnet-base-v2,all-MiniLM-L6-v2"
    """One or more, separated by commas."""

    def _encoders(self, context: Context) -> list[Encoder]:
        return [context.encoder(self.encoder, model.strip() or None) for model in self.models.split(",")]


class Aspect(_Matching):
    """How well each argument's tokens are matched in the other, once the topic is projected out."""

    def build(self, context: Context) -> AspectScorer:
        return AspectScorer(self._encoders(context))


class AspectTuned(_Matching):
    """A logistic regression on such matches, trained on each fold's train topics."""

    def build(self, context: Context) -> TunedScorer:
        return TunedScorer(self._encoders(context))
