"""DeBERTa's attention to relative positions, for only the distances that a batch has.

transformers works out all 512 for each text, which is most of a sentence's cost. The result is the same.
"""

import math
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn


def speed_up(network: nn.Module) -> None:
    """Any other network is left as it is."""
    parts: list[Any] = [p for p in network.modules() if type(p).__name__ == "DisentangledSelfAttention"]
    for part in parts:
        if getattr(part, "share_att_key", False) and sorted(part.pos_att_type) == ["c2p", "p2c"]:
            part.disentangled_attention_bias = MethodType(_position_scores, part)


def _by_head(attention: Any, vectors: Tensor) -> Tensor:
    """From (positions, heads * width) to (heads, positions, width)."""
    return torch.unflatten(vectors, -1, (attention.num_attention_heads, -1)).transpose(0, 1)


def _position_scores(
    attention: Any, queries: Tensor, keys: Tensor, buckets: Tensor, table: Tensor, scale_factor: int
) -> Tensor:
    """Queries and keys are (batch * heads, tokens, width). `buckets` is that of each two tokens' distance."""
    heads, length, buckets = attention.num_attention_heads, queries.shape[1], buckets[0]
    # The distance 0 stands twice, so that neither half is ever empty.
    in_order = torch.cat([buckets[0].flip(0), buckets[:, 0]]) + attention.pos_ebd_size
    rows = in_order.clamp(0, 2 * attention.pos_ebd_size - 1)
    places = torch.arange(length, device=queries.device)
    distances = places[:, None] - places + length - (places[:, None] < places).long()

    def scores(tokens: Tensor, projection: str, index: Tensor) -> Tensor:
        positions = _by_head(attention, getattr(attention, projection)(table[rows]))
        products = (tokens.unflatten(0, (-1, heads)) @ positions.mT).flatten(0, 1)
        return torch.gather(products, -1, index.expand(tokens.shape[0], -1, -1))

    both = scores(queries, "key_proj", distances) + scores(keys, "query_proj", distances.T).mT
    return both / math.sqrt(queries.shape[-1] * scale_factor)
