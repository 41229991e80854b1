"""A table of token vectors, as a file and as a graph."""

from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from harness import TorchModel
from harness_plugins.encoders.samples import text_model

# Longer texts are read in windows, as blending costs the square of the length.
_MOST_TOKENS = 256
_BATCH_TOKENS = 4096


def blended(vectors: Tensor, mask: Tensor, shares: Tensor) -> Tensor:
    """Each vector with `shares` of the one before it and the one after. One product is the fastest way."""
    places = torch.arange(vectors.shape[1])
    steps = places - places[:, None]
    band = (steps == 0) + shares[0] * (steps == -1) + shares[1] * (steps == 1)
    return (band * mask[:, None]) @ vectors


def save_table(path: Path, vectors: Tensor, shares: Tensor) -> None:
    """In a byte a number, with a scale for each token."""
    scales = vectors.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
    save_file({"vectors": (vectors / scales).round().char(), "scales": scales, "shares": shares}, path)


class _LookUp(nn.Module):
    def __init__(self, path: Path) -> None:
        super().__init__()
        saved = load_file(path)
        self.table = nn.Embedding.from_pretrained(saved["vectors"] * saved["scales"])
        self.shares = nn.Parameter(saved["shares"])

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        return (blended(self.table(input_ids), attention_mask, self.shares),)


def look_up_model(table: Path, tokenizer: Path) -> TorchModel:
    model = text_model(_LookUp(table), ["tokens"], Tokenizer.from_file(str(tokenizer)), _MOST_TOKENS)
    return replace(model, metadata={**model.metadata, "padded_batch_tokens": _BATCH_TOKENS})
