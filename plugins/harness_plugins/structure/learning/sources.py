"""Where parsers get their token vectors: word vectors, and a frozen encoder on ONNX Runtime."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import ceil
from typing import Any, cast

import numpy as np
import torch

from harness import ArgumentGraph, Tokens, TorchModel, text_chunks
from harness_plugins.encoders.static import StaticEncoder
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.structure.learning.parser import Parser

UNKNOWN = 0


class WordVectors:
    def __init__(self, parser: Parser[Any], vectors: str | None) -> None:
        encoder = parser.context.encoder("static", vectors, revision=parser.revisions.get("vectors"))
        self._encoder = cast(StaticEncoder, encoder)
        self._notes = parser.notes
        self._words = self._covered = 0
        parser.revisions["vectors"] = self._encoder.provenance["revision"]

    @property
    def width(self) -> int:
        return self._encoder.width

    def encode(self, graphs: Sequence[ArgumentGraph]) -> list[Tokens]:
        encoded = self._encoder.encode([graph.text for graph in graphs])
        self._words += sum(len(tokens.vectors) for tokens in encoded)
        self._covered += sum(int(tokens.vectors.any(axis=1).sum()) for tokens in encoded)
        share = self._covered / max(self._words, 1)
        self._notes["vectors"] = f"{self._encoder.provenance['model']}, covering {share:.1%} of tokens"
        return encoded


class FrozenStates:
    """The states of some layers of an encoder, each given as a share of its depth."""

    def __init__(self, parser: Parser[Any], model: str, depths: Sequence[float]) -> None:
        self._context, self._model, self._depths = parser.context, model, depths
        encoder = parser.context.encoder("transformer", model, revision=parser.revisions.get("encoder"))
        self._last = cast(TransformerEncoder, encoder)
        parser.revisions["encoder"] = self._last.provenance["revision"]

    @cached_property
    def width(self) -> int:
        """Of one layer."""
        return int(self._layers[0].encode([""])[0].vectors.shape[1])

    def torch_model(self) -> TorchModel:
        """Of the first of the layers."""
        return self._last.torch_model(tokens=self._depths[0])

    def encode(self, graphs: Sequence[ArgumentGraph]) -> list[Tokens]:
        """The layers side by side: vectors of shape (tokens, layers * width)."""
        joined = {
            text: Tokens(np.hstack([each.vectors for each in layers]), layers[0].offsets)
            for chunk in text_chunks(graph.text for graph in graphs)
            for text, *layers in zip(chunk, *(layer.encode(chunk) for layer in self._layers), strict=True)
        }
        return [joined[graph.text] for graph in graphs]

    @cached_property
    def _layers(self) -> list[TransformerEncoder]:
        numbers = [ceil(depth * self._last.layers) for depth in self._depths]
        revision = self._last.provenance["revision"]
        return [TransformerEncoder(self._context, self._model, revision=revision, layer=n) for n in numbers]


def words_of(graph: ArgumentGraph, tokens: Tokens) -> list[str]:
    return [graph.text[start:end] for start, end in tokens.offsets]


def shared_words(comments: Iterable[Iterable[str]]) -> dict[str, int]:
    """An index, from 1, for each word that is in more than one comment."""
    counts = Counter(word for words in comments for word in set(words))
    return {word: index for index, word in enumerate(sorted(w for w in counts if counts[w] > 1), 1)}


def indices(words: Iterable[str], vocabulary: dict[str, int]) -> torch.Tensor:
    return torch.tensor([vocabulary.get(word, UNKNOWN) for word in words])
