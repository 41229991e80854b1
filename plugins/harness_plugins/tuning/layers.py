"""Splitting an encoder into frozen lower layers, whose states can be kept, and upper ones to train."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from harness import LoadError


def split_encoder(network: Any, tokenizer: Any, tuned: int, name: str) -> tuple[Any, Any]:
    """The lower part, which is `network` itself, and the upper part, which takes `inputs_embeds`."""
    refusal = f"The lower layers of '{name}' cannot be frozen. Set tuned_layers=none."
    if not hasattr(getattr(network, "encoder", None), "layer"):
        raise LoadError(refusal)
    probe = torch.tensor([tokenizer("It is so.")["input_ids"]])
    with torch.no_grad():
        whole = network(input_ids=probe).last_hidden_state
        lower, upper = network, copy.deepcopy(network)
        lower.encoder.layer, upper.encoder.layer = lower.encoder.layer[:-tuned], upper.encoder.layer[-tuned:]
        upper.embeddings = _AlreadyEmbedded()
        halves = upper(inputs_embeds=lower(input_ids=probe).last_hidden_state).last_hidden_state
    if not torch.allclose(halves, whole, atol=1e-4):
        raise LoadError(refusal)
    return lower, upper


class _AlreadyEmbedded(nn.Module):
    def forward(self, *, inputs_embeds: Tensor, **_: object) -> Tensor:
        return inputs_embeds
