"""An embedding system as graphs: the encoder, and a head with the tagger, re-weighting and pooling."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import Blueprint, Compressor, Encoder, TorchModel, UsageError, trained_on
from harness_plugins.encoders.samples import MASKS, output_width
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.similarity import Parts
from harness_plugins.tagger.compressor import Tagger
from harness_plugins.tagger.network import PaddedTagger
from harness_plugins.tagger.saved import WEIGHTS

_TAGGER_INPUTS = ("tagged", "offsets", "character_tokens", "character_words")


def encoder_model(encoder: Encoder) -> TorchModel:
    model: TorchModel = _method(encoder, "encoder", "torch_model")()
    return model


def embedder_blueprint(parts: Parts, compressor: Compressor | None) -> Blueprint:
    pool = None if parts.pooler is None else _method(parts.pooler, "pooler", "pool_tensors")
    settings = {"alphas": list(parts.alphas)} if parts.alphas else {"compressed_only": compressor is not None}
    if (
        parts.alphas
        and isinstance(compressor, Tagger)
        and isinstance(parts.encoder, TransformerEncoder)
        and parts.encoder.provenance["revision"] == compressor.config.revision
    ):
        encoder = parts.encoder.torch_model(tagged=compressor.config.layer)
        head = _Head(pool, ["alphas", *_TAGGER_INPUTS], _Keeper(compressor))
        separate, exposures = None, trained_on(compressor.folder)
    else:
        separate = None if compressor is None else _method(compressor, "compressor", "blueprint")()
        exposures = []
        encoder, head = encoder_model(parts.encoder), _Head(pool, ["alphas", "kept"] if parts.alphas else [])
    if pool is None and "embedding" not in encoder.outputs:
        raise UsageError("This encoder has no embedding of its own, so the setting 'pooler' is needed.")
    return Blueprint(
        runner="embedder",
        models={"encoder": encoder},
        heads={} if pool is None else {"head": head.torch_model(output_width(encoder))},
        settings=settings,
        compressor=separate,
        trained_on=exposures,
    )


def _method(component: object, kind: str, name: str) -> Any:
    if not hasattr(component, name):
        raise UsageError(
            f"This system cannot be exported: its {kind} {component.__class__.__name__} has no `{name}`."
        )
    return getattr(component, name)


class _Keeper(nn.Module):
    """Which tokens the tagger keeps. It decides word by word, as `harness.kept_words` does."""

    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = PaddedTagger(tagger.folder / WEIGHTS, tagger.config.width)
        self.threshold = tagger.config.threshold

    def forward(self, mask: Tensor, states: Tensor, offsets: Tensor, tokens: Tensor, words: Tensor) -> Tensor:
        """`tokens` and `words` are (batch, characters), and count from 1. A character in none has 0."""
        chances = nn.functional.pad(self.tagger(states, mask)[0], (1, 0)).gather(1, tokens)
        margins = torch.zeros_like(chances).scatter_add(1, words, chances - self.threshold)
        kept = ((margins.gather(1, words) > 0) & (words > 0)).float()
        # An empty compression counts as the whole text.
        kept = kept + (kept.sum(dim=1, keepdim=True) == 0)
        before = nn.functional.pad(kept.cumsum(dim=1), (1, 0))
        return before.gather(1, offsets[..., 1]) > before.gather(1, offsets[..., 0])


class _Head(nn.Module):
    """From token vectors to (batch, alphas, width)."""

    def __init__(
        self, pool: Callable[..., Tensor] | None, more: Sequence[str], keeper: _Keeper | None = None
    ) -> None:
        super().__init__()
        self.pool, self.more, self.keeper = pool, more, keeper

    def forward(self, tokens: Tensor, mask: Tensor, *more: Tensor) -> tuple[Tensor]:
        assert self.pool is not None
        weights = mask[:, None].float()
        if more:
            alphas, *rest = more
            kept = rest[0] if self.keeper is None else self.keeper(mask, *rest)
            weights = weights * torch.where(kept[:, None], alphas[..., None], 1.0)
        return (self.pool(tokens, weights),)

    def torch_model(self, width: int) -> TorchModel:
        names = ["tokens", "attention_mask", *self.more]
        samples = [_sample(mask, width) for mask in MASKS]
        return TorchModel(
            module=self,
            samples=[{name: each[name] for name in names} for each in samples],
            outputs=["embedding"],
        )


def _sample(mask: NDArray[np.int64], width: int) -> dict[str, NDArray[Any]]:
    """Texts of three characters a token and two tokens a word."""
    generator, (batch, length) = np.random.default_rng(0), mask.shape
    tokens = np.repeat((1 + np.arange(length)) * mask, 3, axis=1)
    return {
        "tokens": generator.standard_normal((batch, length, width), dtype=np.float32),
        "tagged": generator.standard_normal((batch, length, width), dtype=np.float32),
        "attention_mask": mask,
        "alphas": 1 + generator.random((batch, 1 + 3 * (batch == 2)), dtype=np.float32),
        "kept": generator.random(mask.shape) < 0.5,
        "offsets": (3 * np.arange(length)[:, None] + [0, 3]) * mask[..., None],
        "character_tokens": tokens,
        "character_words": (tokens + 1) // 2,
    }
