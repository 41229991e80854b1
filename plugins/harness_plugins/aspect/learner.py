"""Training `aspect_tuned`."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from harness import Context, Floats, HarnessError, LabelledPair, Pair, UsageError
from harness_plugins.aspect.network import Ensemble, LearntMatcher, Line
from harness_plugins.aspect.scoring import (
    Layer,
    Reader,
    arguments,
    chances,
    coverage,
    mean_logits,
    plain_features,
)
from harness_plugins.aspect.systems import AspectTuned
from harness_plugins.aspect.trained import WEIGHTS, AspectConfig
from harness_plugins.tuning.batches import random_batches
from harness_plugins.tuning.fine_tuning import fine_tune

log = logging.getLogger("harness.aspect")

_BATCH = 16
# Nearest to even odds first, which a tie then keeps.
_THRESHOLDS = sorted((step / 20 for step in range(1, 20)), key=lambda each: abs(each - 0.5))


class AspectLearner:
    def __init__(self, context: Context, settings: AspectTuned) -> None:
        self._seed, self._settings = context.seed, settings
        self._reader = Reader(context, settings.encoder_model)
        self._ensemble: Ensemble | None = None

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None:
        """It learns the grades, which say more than two classes do. Only its last step reads the classes."""
        similar, grades = np.array([(each.similar, each.grade) for each in train], float).reshape(-1, 2).T
        if len(set(similar)) < 2:
            raise UsageError("aspect_tuned needs both similar and dissimilar training pairs.")
        log.info("Training on %d pairs", len(train))
        targets = (grades - grades.min()) / np.ptp(grades) if np.ptp(grades) else similar
        layers = self._reader.layers(pairs := [each.pair for each in train])
        features, width = plain_features(layers, pairs), layers[0][pairs[0].first].vectors.shape[1]
        ensemble = Ensemble(len(layers), width, features.shape[1])
        _fit_line(ensemble.plain, features, targets)
        for number, layer in enumerate(layers):
            ensemble.matchers[number] = self._matcher(layer, pairs, targets)
        _fit_line(ensemble.logit, mean_logits(ensemble, layers, pairs), similar)
        self._ensemble = ensemble

    def score(self, pairs: Sequence[Pair]) -> Floats:
        if self._ensemble is None:
            raise HarnessError("aspect_tuned is not trained. Call `fit` first.")
        return chances(self._ensemble, self._reader, pairs)

    def save(self, folder: Path, dev: Sequence[LabelledPair]) -> None:
        """With the threshold that has the best F-mean on `dev`."""
        assert self._ensemble is not None
        scores, similar = self.score([each.pair for each in dev]), [each.similar for each in dev]
        config = AspectConfig(
            encoder_model=self._reader.provenance["model"],
            revision=self._reader.provenance["revision"],
            shape=self._ensemble.shape,
            threshold=max(_THRESHOLDS, key=lambda each: f1_score(similar, scores > each, average="macro")),
            has_topics=any(each.pair.topic for each in dev),
        )
        save_file(self._ensemble.state_dict(), folder / WEIGHTS)
        config.write(folder)

    def _matcher(self, layer: Layer, pairs: Sequence[Pair], targets: Floats) -> LearntMatcher:
        texts, indices = arguments(layer, pairs)
        size = math.sqrt(sum(each.square().sum().item() for each in texts) / sum(map(torch.numel, texts)))
        torch.manual_seed(self._seed)
        matcher = LearntMatcher(texts[0].shape[1])
        matcher.size.fill_(size or 1)
        # The link from coverage to grade is fitted first and then held, so no step is spent on finding it.
        _fit_line(matcher.logit, coverage(matcher, layer, pairs), targets)

        def loss(batch: Sequence[int]) -> Tensor:
            sides = [texts[index] for number in batch for index in indices[number]]
            logits = matcher.logit(matcher(sides, [(n, n + 1) for n in range(0, len(sides), 2)]))
            return nn.functional.binary_cross_entropy_with_logits(logits, logits.new_tensor(targets[batch]))

        batches = random_batches(range(len(pairs)), _BATCH, self._settings.epochs, self._seed)
        fine_tune(matcher, batches, loss, rate=self._settings.rate, seed=self._seed)
        return matcher


def _fit_line(line: Line, features: Tensor, targets: Floats) -> None:
    """The targets run from 0 to 1, so each row counts partly for each class."""
    rows = np.vstack([features.double().reshape(len(targets), -1).numpy()] * 2)
    classes, shares = np.repeat([1, 0], len(targets)), np.concatenate([targets, 1 - targets])
    scaler = StandardScaler().fit(rows)
    fitted: Any = LogisticRegression(max_iter=1000).fit(scaler.transform(rows), classes, shares)
    line.weights.copy_(torch.tensor(weights := fitted.coef_[0] / scaler.scale_))
    line.bias.fill_(fitted.intercept_[0] - weights @ scaler.mean_)
