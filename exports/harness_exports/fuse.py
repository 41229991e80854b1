"""BERT and RoBERTa in ONNX Runtime's fused operators.

They are written out while tracing, and not sought in a traced graph afterwards. Such a search stops
matching, unnoticed, whenever transformers rearranges its code.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from harness_exports.graphs import CONTRIB
from harness_exports.recurrent import LstmOperator, is_plain_lstm

_NUMBERS_POSITIONS_PAST_PADDING = {"BertModel": False, "RobertaModel": True, "XLMRobertaModel": True}


@contextmanager
def fused(module: nn.Module) -> Iterator[None]:
    """Within the block, the encoders and LSTMs in `module` trace as such operators, and cannot be run."""
    parts: list[Any] = [each for each in module.modules() if _can_fuse(each) or is_plain_lstm(each)]
    for part in parts:
        if is_plain_lstm(part):
            part.fused = LstmOperator(part)
            part.forward = part.fused.forward
        else:
            part.fused = nn.ModuleList(_Layer(each, part.config) for each in part.encoder.layer)
            part.forward = MethodType(_forward, part)
    try:
        yield
    finally:
        for part in parts:
            del part.forward, part.fused


def _can_fuse(module: Any) -> bool:
    return (
        type(module).__module__.startswith("transformers.")
        and type(module).__name__ in _NUMBERS_POSITIONS_PAST_PADDING
        and module.config.hidden_act == "gelu"
        and getattr(module.config, "position_embedding_type", "absolute") in ("absolute", None)
        and not module.config.is_decoder
    )


def _forward(
    self: Any,
    input_ids: Tensor | None = None,
    attention_mask: Tensor | None = None,
    token_type_ids: Tensor | None = None,
    position_ids: Tensor | None = None,
    inputs_embeds: Tensor | None = None,
    **_: object,
) -> Any:
    from transformers.modeling_outputs import BaseModelOutputWithPooling

    if input_ids is None or position_ids is not None:
        given = {"token_type_ids": token_type_ids, "position_ids": position_ids}
        states = [self.embeddings(input_ids=input_ids, inputs_embeds=inputs_embeds, **given)]
    else:
        states = [_embed(self, input_ids, token_type_ids)]
    mask = torch.ones_like(states[0][..., 0]) if attention_mask is None else attention_mask
    # The operators take each text's length, so padding must come after the text.
    lengths = mask.sum(dim=1).int()
    for layer in self.fused:
        states.append(layer(states[-1], lengths))
    pooled = None if self.pooler is None else self.pooler(states[-1])
    return BaseModelOutputWithPooling(states[-1], pooled, tuple(states))


def _embed(encoder: Any, ids: Tensor, segments: Tensor | None) -> Tensor:
    tables, positions = encoder.embeddings, None
    if _NUMBERS_POSITIONS_PAST_PADDING[type(encoder).__name__]:
        real = (ids != tables.padding_idx).long()
        positions = (real.cumsum(dim=1) * real + tables.padding_idx).int()
    inputs = [
        ids.int(),
        (torch.zeros_like(ids) if segments is None else segments).int(),
        tables.word_embeddings.weight,
        tables.position_embeddings.weight,
        tables.token_type_embeddings.weight,
        tables.LayerNorm.weight,
        tables.LayerNorm.bias,
        *([] if positions is None else [None, positions]),
    ]
    states, _ = torch.onnx.ops.symbolic_multi_out(
        f"{CONTRIB}::EmbedLayerNormalization",
        inputs,
        {"epsilon": tables.LayerNorm.eps},
        dtypes=[torch.float32, torch.int32],
        shapes=[(*ids.shape, encoder.config.hidden_size), ids.shape[:1]],
        version=1,
    )
    return states


class _Layer(nn.Module):
    """Four matrix products, each of whose biases is added by the operator that follows it."""

    def __init__(self, layer: Any, config: Any) -> None:
        super().__init__()
        self.heads, self.epsilon = config.num_attention_heads, config.layer_norm_eps
        projections = [layer.attention.self.query, layer.attention.self.key, layer.attention.self.value]
        self.project, self.project_bias = _joined(projections)
        self.merge, self.merge_bias = _joined([layer.attention.output.dense])
        self.widen, self.widen_bias = _joined([layer.intermediate.dense])
        self.narrow, self.narrow_bias = _joined([layer.output.dense])
        self.first_norm, self.second_norm = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        inputs = [*(states @ self.project).split(states.shape[-1], dim=-1), self.project_bias, lengths]
        mixed = _operator("MultiHeadAttention", inputs, num_heads=self.heads)
        states = self._normalise(mixed @ self.merge, states, self.first_norm, self.merge_bias)
        wide = _operator("BiasGelu", [states @ self.widen, self.widen_bias])
        return self._normalise(wide @ self.narrow, states, self.second_norm, self.narrow_bias)

    def _normalise(self, change: Tensor, states: Tensor, norm: Any, bias: Tensor) -> Tensor:
        inputs = [change, states, norm.weight, norm.bias, bias]
        return _operator("SkipLayerNormalization", inputs, epsilon=self.epsilon)


def _joined(layers: Sequence[nn.Linear]) -> tuple[nn.Parameter, nn.Parameter]:
    """One matrix of shape (inputs, outputs) and one bias, for layers that read the same input."""
    weight, bias = torch.cat([each.weight for each in layers]), torch.cat([each.bias for each in layers])
    return nn.Parameter(weight.detach().T.contiguous()), nn.Parameter(bias.detach())


def _operator(name: str, inputs: Sequence[Tensor], **attributes: float) -> Tensor:
    """An operator whose output is shaped like its first input."""
    like = inputs[0]
    return torch.onnx.ops.symbolic(
        f"{CONTRIB}::{name}", inputs, dict(attributes), dtype=like.dtype, shape=like.shape, version=1
    )
