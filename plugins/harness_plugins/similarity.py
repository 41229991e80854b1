"""Similarity systems that embed each argument, and compare by cosine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from harness import (
    Blueprint,
    Calibration,
    Compressor,
    Context,
    Encoder,
    Floats,
    HarnessError,
    Pair,
    Pooler,
    System,
    Tokens,
    UsageError,
    kept_spans,
    kept_text,
    text_chunks,
)
from harness_plugins.calibrations import SHIPPED

ALPHAS = (1.25, 1.5, 1.75, 2.0, 2.5, 3.0)


@dataclass(frozen=True)
class Parts:
    """What an embedding system is made of."""

    encoder: Encoder
    pooler: Pooler | None
    alphas: Sequence[float] = ()

    def unweighted(self, texts: Sequence[str]) -> list[list[Floats]]:
        encoded = self.encoder.encode(texts)
        if self.pooler is None:
            return [[_own_embedding(tokens)] for tokens in encoded]
        return [[self.pooler.pool(each.vectors, np.ones(len(each.vectors), np.float32))] for each in encoded]


@dataclass(frozen=True)
class CosineScorer:
    parts: Parts
    vectors: Callable[[Sequence[str]], Sequence[Sequence[Floats]]]
    """For each text, a vector for each point of the grid."""
    grid: Sequence[Mapping[str, float]] = ({},)
    compressor: Compressor | None = None

    @property
    def shortened(self) -> str | None:
        return getattr(self.compressor, "shortened", None)

    def blueprint(self) -> Blueprint:
        from harness_plugins.embedding_graphs import embedder_blueprint

        return embedder_blueprint(self.parts, self.compressor)

    def score(self, pairs: Sequence[Pair]) -> Floats:
        self._check_tuned()
        return self.score_grid(pairs).ravel()

    def score_grid(self, pairs: Sequence[Pair]) -> Floats:
        directions = self._directions(text for pair in pairs for text in (pair.first, pair.second))
        return np.array([(directions[pair.first] * directions[pair.second]).sum(axis=1) for pair in pairs]).T

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        self._check_tuned()
        directions = self._directions(texts)
        return np.array([directions[text][0] for text in texts], dtype=np.float32)

    def _directions(self, texts: Iterable[str]) -> dict[str, Floats]:
        return {
            text: _unit(vectors)
            for chunk in text_chunks(texts)
            for text, vectors in zip(chunk, self.vectors(chunk), strict=True)
        }

    def _check_tuned(self) -> None:
        if len(self.grid) > 1:
            raise UsageError(
                f"Outside a task, nothing tunes {', '.join(self.grid[0])}. Give it as a setting."
            )


class _Embedding(System):
    encoder: str = "transformer"
    model: str | None = None
    pooler: str | None = "mean"

    def _encoder(self, context: Context) -> Encoder:
        if self.model is None and (Path(self.encoder) / "config.json").is_file():
            return context.encoder(type(self).model_fields["encoder"].default, self.encoder)
        return context.encoder(self.encoder, self.model)

    def _parts(self, context: Context) -> Parts:
        return Parts(self._encoder(context), None if self.pooler is None else context.pooler(self.pooler))


class Pooled(_Embedding):
    """The cosine of pooled token vectors."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("bert_mean")

    def build(self, context: Context) -> CosineScorer:
        parts = self._parts(context)
        return CosineScorer(parts, parts.unweighted)


class Sbert(Pooled):
    """The cosine of a sentence-transformers model's own embeddings."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("sbert")

    encoder: str = "sentence_transformer"
    pooler: str | None = None


class WordVectors(Pooled):
    """The cosine of the mean word vectors."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("word_vectors")

    encoder: str = "static"


class CompressedOnly(_Embedding):
    """The cosine of the compressions, without the deleted words."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("compressed_only")

    compressor: str = "tagger"

    def build(self, context: Context) -> CosineScorer:
        parts, compressor = self._parts(context), context.compressor(self.compressor)

        def embed_compressions(texts: Sequence[str]) -> list[list[Floats]]:
            return parts.unweighted([*map(kept_text, texts, compressor.compress(texts))])

        return CosineScorer(parts, embed_compressions, compressor=compressor)


class Reweighted(_Embedding):
    """Words that a compressor keeps weigh alpha, and all others 1. Alpha is tuned unless it is set."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("reweighted")

    pooler: str = "mean"
    compressor: str = "tagger"
    alpha: PositiveFloat | None = None

    def build(self, context: Context) -> CosineScorer:
        encoder, pooler = self._encoder(context), context.pooler(self.pooler)
        compressor = context.compressor(self.compressor)
        alphas = ALPHAS if self.alpha is None else (self.alpha,)

        def weigh(tokens: Tokens, kept: NDArray[np.bool_]) -> list[Floats]:
            return [
                pooler.pool(tokens.vectors, np.where(kept, alpha, 1).astype(np.float32)) for alpha in alphas
            ]

        def embed(texts: Sequence[str]) -> list[list[Floats]]:
            encoded = zip(texts, encoder.encode(texts), compressor.compress(texts), strict=True)
            return [weigh(tokens, tokens.kept(kept_spans(text, spans))) for text, tokens, spans in encoded]

        grid = [{"alpha": alpha} if self.alpha is None else {} for alpha in alphas]
        return CosineScorer(Parts(encoder, pooler, alphas), embed, grid, compressor)


class ReweightedBart(Reweighted):
    """The re-weighting paper's own pipeline, with its fine-tuned BART as the compressor."""

    compressor: str = "bart"


class CompressedOnlyBart(CompressedOnly):
    """The cosine of BART's compressions."""

    compressor: str = "bart"


def _own_embedding(tokens: Tokens) -> Floats:
    if tokens.embedding is None:
        raise HarnessError("This encoder has no embedding of its own, so the setting 'pooler' is needed.")
    return tokens.embedding


def _unit(vectors: Sequence[Floats]) -> Floats:
    """Unit vectors of shape (grid, width). A zero vector stays zero, and so is like nothing."""
    stacked = np.array(vectors, dtype=np.float64)
    if stacked.ndim != 2:
        raise HarnessError(f"The pooler must give one vector, but gave the shape {stacked.shape[1:]}.")
    return np.asarray(stacked / np.linalg.norm(stacked, axis=1, keepdims=True).clip(min=1e-30))
