"""BART's forward pass over the weights that transformers loads.

It is spelt out because attention is the only step that looks across tokens. With that step handed in,
the same code trains on tokens without padding, and exports with a key-value cache.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from harness import LoadError
from harness_plugins.encoders.pretrained import Pretrained

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From queries, keys and values to a mixture of values for each query."""


def load_bart(model: Pretrained) -> tuple[Any, Any]:
    """The network in float32, and its tokenizer."""
    from transformers import AutoConfig, AutoTokenizer, BartForConditionalGeneration

    with model.loading():
        if (kind := AutoConfig.from_pretrained(model.name, **model.options).model_type) != "bart":
            raise LoadError(f"The model '{model.name}' is a {kind}, not a BART.")
        network = BartForConditionalGeneration.from_pretrained(
            model.name, **model.options, use_safetensors=True, dtype=torch.float32
        )
        return network.eval(), AutoTokenizer.from_pretrained(model.name, **model.options)


def embed(stack: Any, ids: Tensor, positions: Tensor) -> Tensor:
    """The input of the encoder's or the decoder's first layer."""
    placed = nn.functional.embedding(positions + stack.embed_positions.offset, stack.embed_positions.weight)
    return _dropout(stack, stack.layernorm_embedding(stack.embed_tokens(ids) + placed))


def encoder_layer(layer: Any, states: Tensor, attend: Attend) -> Tensor:
    return _feed_forward(layer, _self_attention(layer, states, attend))


def source_memory(layer: Any, encoded: Tensor) -> tuple[Tensor, Tensor]:
    """The keys and values that a decoder layer reads of the source."""
    return layer.encoder_attn.k_proj(encoded), layer.encoder_attn.v_proj(encoded)


def decoder_layer(
    layer: Any, states: Tensor, memory: tuple[Tensor, Tensor], attend: Attend, attend_source: Attend
) -> Tensor:
    states = _self_attention(layer, states, attend)
    read = layer.encoder_attn.out_proj(attend_source(layer.encoder_attn.q_proj(states), *memory))
    return _feed_forward(layer, layer.encoder_attn_layer_norm(states + _dropout(layer, read)))


def attention(
    queries: Tensor, keys: Tensor, values: Tensor, *, heads: int, allowed: Tensor | None = None
) -> Tensor:
    """On (batch, tokens, width). `allowed` is broadcast to (batch, heads, queries, keys)."""
    split = [part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (queries, keys, values)]
    mixed = nn.functional.scaled_dot_product_attention(split[0], split[1], split[2], attn_mask=allowed)
    return mixed.transpose(1, 2).flatten(2)


def _self_attention(layer: Any, states: Tensor, attend: Attend) -> Tensor:
    own = layer.self_attn
    read = own.out_proj(attend(own.q_proj(states), own.k_proj(states), own.v_proj(states)))
    result: Tensor = layer.self_attn_layer_norm(states + _dropout(layer, read))
    return result


def _feed_forward(layer: Any, states: Tensor) -> Tensor:
    change = layer.fc2(layer.activation_fn(layer.fc1(states)))
    result: Tensor = layer.final_layer_norm(states + _dropout(layer, change))
    return result


def _dropout(owner: Any, states: Tensor) -> Tensor:
    return nn.functional.dropout(states, owner.dropout, owner.training)
