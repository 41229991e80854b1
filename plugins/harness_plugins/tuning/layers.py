"""Splitting an encoder into frozen lower layers, whose states can be kept, and upper ones to train."""

import copy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from harness import LoadError
from harness_plugins.encoders import deberta
from harness_plugins.encoders.pretrained import Pretrained
from harness_plugins.encoders.torch_models import load_transformer, token_limit


class SplitEncoder(NamedTuple):
    frozen: Any
    """None if all layers are tuned."""
    tuned: Any
    tokenizer: Any
    max_tokens: int

    @classmethod
    def load(cls, model: Pretrained, tuned_layers: int | None, device: torch.device) -> "SplitEncoder":
        network, tokenizer = load_transformer(model)
        deberta.speed_up(network)
        max_tokens = token_limit(network, tokenizer)
        if hasattr(network, "pooler"):
            network.pooler = None
        if tuned_layers is None:
            return cls(None, network, tokenizer, max_tokens)
        lower, upper = _split(network, tokenizer, tuned_layers, model.name)
        return cls(lower.to(device), upper, tokenizer, max_tokens)


def _split(network: Any, tokenizer: Any, tuned: int, name: str) -> tuple[Any, Any]:
    """The lower part, which is `network` itself, and the upper part, which takes `inputs_embeds`."""
    tuned = min(tuned, network.config.num_hidden_layers)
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
