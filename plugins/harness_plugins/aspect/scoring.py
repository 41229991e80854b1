"""From pairs to the inputs of `aspect_tuned`'s ensemble, and on to its logits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from harness import Context, Encoder, Floats, Pair, Tokens, match_tokens, text_chunks
from harness_plugins.aspect.network import Ensemble
from harness_plugins.baselines import TfidfScorer
from harness_plugins.encoders.transformer import TransformerEncoder

# The last layer serves the model's own embedding. Those below it have more to teach.
_DEPTHS = (8 / 12, 10 / 12, 1)
_PAIRS_AT_ONCE = 1000

Layer = dict[str, Tokens]
"""One layer's vectors for some pairs' texts and topics."""


class Reader:
    """The frozen transformer."""

    def __init__(self, context: Context, model: str, revision: str | None = None) -> None:
        self._encoder = partial(context.encoder, "transformer", model, revision=revision)
        self._last = cast(TransformerEncoder, self._encoder())
        self.provenance = self._last.provenance

    def layers(self, pairs: Sequence[Pair]) -> list[Layer]:
        layers: list[Layer] = [{} for _ in self._encoders]
        texts = (text for pair in pairs for text in (pair.first, pair.second, pair.topic) if text is not None)
        # In chunks that the memo holds, so that all layers come from one pass.
        for chunk in text_chunks(texts, characters=200_000):
            for layer, encoder in zip(layers, self._encoders, strict=True):
                layer.update(zip(chunk, encoder.encode(chunk), strict=True))
        return layers

    @cached_property
    def _encoders(self) -> list[Encoder]:
        return [self._encoder(layer=n) for n in sorted({round(d * self._last.layers) for d in _DEPTHS})]


def chances(ensemble: Ensemble, reader: Reader, pairs: Sequence[Pair]) -> Floats:
    means = [mean_logits(ensemble, reader.layers(chunk), chunk) for chunk in _chunks(pairs)]
    return np.asarray(ensemble.logit(torch.cat([torch.zeros(0), *means])).sigmoid(), dtype=float)


def mean_logits(ensemble: Ensemble, layers: Sequence[Layer], pairs: Sequence[Pair]) -> Tensor:
    matchers: Sequence[Any] = [*ensemble.matchers]
    learnt = [each.logit(coverage(each, layer, pairs)) for each, layer in zip(matchers, layers, strict=True)]
    return torch.stack([*learnt, ensemble.plain(plain_features(layers, pairs))]).mean(dim=0)


@torch.no_grad()
def coverage(matcher: nn.Module, layer: Layer, pairs: Sequence[Pair]) -> Tensor:
    return torch.cat([matcher(*arguments(layer, chunk)) for chunk in _chunks(pairs)])


def arguments(layer: Layer, pairs: Sequence[Pair]) -> tuple[list[Tensor], list[list[int]]]:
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


def plain_features(layers: Sequence[Layer], pairs: Sequence[Pair]) -> Tensor:
    def matches(layer: Layer, given: Sequence[Pair]) -> Floats:
        return match_tokens(lambda texts: [layer[text] for text in texts], given)

    without_topic = [replace(pair, topic=None) for pair in pairs]
    features = np.column_stack(
        [
            *(matches(layer, each) for layer in layers for each in (pairs, without_topic)),
            TfidfScorer().cosines(pairs)[1],
            np.sort(np.log1p([(len(pair.first), len(pair.second)) for pair in pairs])),
        ]
    )
    return torch.tensor(features, dtype=torch.float32)


def _chunks(pairs: Sequence[Pair]) -> Iterator[Sequence[Pair]]:
    return (pairs[start : start + _PAIRS_AT_ONCE] for start in range(0, len(pairs), _PAIRS_AT_ONCE))
