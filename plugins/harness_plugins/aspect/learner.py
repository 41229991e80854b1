"""`aspect_tuned`: a learnt matcher on each of three layers, and a regression on plain matches, averaged."""

import logging
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from harness import (
    Context,
    Encoder,
    Floats,
    HarnessError,
    LabelledPair,
    Pair,
    Tokens,
    UsageError,
    match_tokens,
    text_chunks,
)
from harness_plugins.aspect.network import LearntMatcher
from harness_plugins.aspect.systems import AspectTuned
from harness_plugins.baselines import TfidfScorer
from harness_plugins.tuning.loop import fine_tune

log = logging.getLogger("harness.aspect")

# The last layer serves the model's own embedding. Those below it have more to teach.
_DEPTHS = (8 / 12, 10 / 12, 1)
_BATCH = 16
_PAIRS_AT_ONCE = 1000

Layer = dict[str, Tokens]
"""One layer's vectors for some pairs' texts and topics."""


class AspectLearner:
    def __init__(self, context: Context, settings: AspectTuned) -> None:
        self._context, self._settings = context, settings
        self._encoder: Any = context.encoder("transformer", settings.model)
        self._matchers: list[Callable[[Layer, Sequence[Pair]], Floats]] = []
        self._regression: Any = None
        self._calibration: Any = None

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None:
        """It learns the grades, which say more than two classes do. Only its last step reads the classes."""
        similar, grades = [each.similar for each in train], np.array([each.grade for each in train], float)
        if len(set(similar)) < 2:
            raise UsageError("aspect_tuned needs both similar and dissimilar training pairs.")
        log.info("Training on %d pairs", len(train))
        targets = (grades - grades.min()) / np.ptp(grades) if np.ptp(grades) else np.array(similar, float)
        layers = self._layers(pairs := [each.pair for each in train])
        self._regression = _logistic(_features(layers, pairs), targets)
        self._matchers = [self._matcher(layer, pairs, targets) for layer in layers]
        self._calibration = _logistic(self._logits(layers, pairs), np.array(similar, float))

    def score(self, pairs: Sequence[Pair]) -> Floats:
        if self._calibration is None:
            raise HarnessError("aspect_tuned is not trained. Call `fit` first.")
        chances = np.zeros(len(pairs))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            logits = self._logits(self._layers(chunk := pairs[start : start + _PAIRS_AT_ONCE]), chunk)
            chances[start : start + len(chunk)] = self._calibration.predict_proba(logits)[:, 1]
        return chances

    def _logits(self, layers: Sequence[Layer], pairs: Sequence[Pair]) -> Floats:
        """(pairs, 1)"""
        learnt = [matcher(layer, pairs) for matcher, layer in zip(self._matchers, layers, strict=True)]
        plain = self._regression.decision_function(_features(layers, pairs))
        return np.asarray(np.mean([*learnt, plain], axis=0)[:, None])

    def _matcher(
        self, layer: Layer, pairs: Sequence[Pair], targets: Floats
    ) -> Callable[[Layer, Sequence[Pair]], Floats]:
        """It gives logits."""
        texts, indices = _arguments(layer, pairs)
        size = math.sqrt(sum(each.square().sum().item() for each in texts) / sum(map(torch.numel, texts)))
        torch.manual_seed(seed := self._context.seed)
        network = LearntMatcher(texts[0].shape[1], size or 1.0)

        # The link from coverage to grade is fitted first and then held, so no step is spent on finding it.
        scaler, line = _logistic(_coverage(network, layer, pairs)[:, None], targets)
        slope = float(line.coef_[0, 0] / scaler.scale_[0])
        offset = float(line.intercept_[0] - slope * scaler.mean_[0])

        def loss(batch: Sequence[int]) -> Tensor:
            sides = [texts[index] for number in batch for index in indices[number]]
            logits = slope * network(sides, [(n, n + 1) for n in range(0, len(sides), 2)]) + offset
            return nn.functional.binary_cross_entropy_with_logits(logits, logits.new_tensor(targets[batch]))

        shuffler, count = random.Random(seed), len(pairs)
        orders = [shuffler.sample(range(count), count) for _ in range(self._settings.epochs)]
        batches = [order[start : start + _BATCH] for order in orders for start in range(0, count, _BATCH)]
        fine_tune(network, batches, loss, rate=self._settings.rate, seed=seed)
        return lambda *given: slope * _coverage(network, *given) + offset

    def _layers(self, pairs: Sequence[Pair]) -> list[Layer]:
        layers: list[Layer] = [{} for _ in self._encoders]
        texts = (text for pair in pairs for text in (pair.first, pair.second, pair.topic) if text is not None)
        # In chunks that the memo holds, so that all layers come from one pass.
        for chunk in text_chunks(texts, characters=200_000):
            for layer, encoder in zip(layers, self._encoders, strict=True):
                layer.update(zip(chunk, encoder.encode(chunk), strict=True))
        return layers

    @cached_property
    def _encoders(self) -> list[Encoder]:
        numbers = sorted({round(depth * self._encoder.layers) for depth in _DEPTHS})
        return [self._context.encoder("transformer", self._settings.model, layer=each) for each in numbers]


def _arguments(layer: Layer, pairs: Sequence[Pair]) -> tuple[list[Tensor], list[list[int]]]:
    """Each distinct argument's token vectors, less its topic, and each pair's two indices into them."""
    places: dict[tuple[str, str | None], int] = {}
    indices = [[places.setdefault((t, p.topic), len(places)) for t in (p.first, p.second)] for p in pairs]
    texts = []
    for text, topic in places:
        words = torch.tensor(layer[text].vectors[layer[text].kept([(0, len(text))])], dtype=torch.float32)
        if topic:
            direction = nn.functional.normalize(words.new_tensor(layer[topic].vectors.mean(axis=0)), dim=0)
            words -= torch.outer(words @ direction, direction)
        # A zero vector is like nothing.
        texts.append(words if len(words) else words.new_zeros(1, words.shape[1]))
    return texts, indices


@torch.no_grad()
def _coverage(network: LearntMatcher, layer: Layer, pairs: Sequence[Pair]) -> Floats:
    chunks = (pairs[start : start + _PAIRS_AT_ONCE] for start in range(0, len(pairs), _PAIRS_AT_ONCE))
    return np.concatenate([network(*_arguments(layer, chunk)).numpy() for chunk in chunks], dtype=float)


def _features(layers: Sequence[Layer], pairs: Sequence[Pair]) -> Floats:
    def matches(layer: Layer, given: Sequence[Pair]) -> Floats:
        return match_tokens(lambda texts: [layer[text] for text in texts], given)

    without_topic = [replace(pair, topic=None) for pair in pairs]
    return np.column_stack(
        [
            *(matches(layer, each) for layer in layers for each in (pairs, without_topic)),
            TfidfScorer().cosines(pairs)[1],
            np.sort(np.log1p([(len(pair.first), len(pair.second)) for pair in pairs])),
        ]
    )


def _logistic(features: Floats, targets: Floats) -> Any:
    """A regression on targets from 0 to 1: each row counts partly for each class."""
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    classes, weights = np.repeat([1, 0], len(targets)), np.concatenate([targets, 1 - targets])
    return model.fit(np.vstack([features] * 2), classes, logisticregression__sample_weight=weights)
