"""BART as two graphs: one reads the source, and one writes a token with a key-value cache."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import Blueprint, TorchModel, trained_on
from harness_plugins.bart.network import (
    attention,
    decoder_layer,
    embed,
    encoder_layer,
    load_bart,
    source_memory,
)
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.encoders.samples import text_model
from harness_plugins.encoders.torch_models import backend_tokenizer

Arrays = Mapping[str, NDArray[Any]]


def bart_blueprint(name: str) -> Blueprint:
    model = resolve(name)
    network, tokenizer = load_bart(model)
    config = network.config
    cache = [f"{kind}_{number}" for number in range(config.decoder_layers) for kind in ("keys", "values")]
    reader, writer = _Reader(network).eval(), _Writer(network).eval()
    sources = [f"source_{name}" for name in cache]
    encoder = text_model(reader, sources, backend_tokenizer(model, tokenizer), config.max_position_embeddings)

    @torch.no_grad()
    def steps(source: Arrays, count: int) -> list[Arrays]:
        """The decoder's inputs as it copies the first tokens of the source."""
        ids, mask = map(torch.from_numpy, source.values())
        tokens = nn.functional.pad(ids, (1, 0), value=config.decoder_start_token_id)[:, :count]
        memory, past = reader(ids, mask), [torch.zeros(len(ids), 0, config.d_model)] * len(cache)
        found: list[Arrays] = []
        for token in tokens.split(1, dim=1):
            named = zip(
                ["token", "attention_mask", *sources, *cache], [token, mask, *memory, *past], strict=True
            )
            found.append({name: value.contiguous().numpy() for name, value in named})
            past = writer(token, mask, *memory, *past)[1:]
        return found

    decoder = TorchModel(
        module=writer,
        samples=[
            steps(source, count)[-1] for source, count in zip(encoder.samples, (4, 1, 9, 3), strict=True)
        ],
        calibration=[step for source in encoder.calibration[:8] for step in steps(source, 7)[1::2]],
        outputs=["logits", *(f"next_{name}" for name in cache)],
        varying_axes={"token": [0]},
    )
    prefix = [config.decoder_start_token_id, config.bos_token_id]
    return Blueprint(
        runner="rewriter",
        models={"encoder": encoder, "decoder": decoder},
        settings={"prefix": prefix, "end": config.eos_token_id, "width": config.d_model},
        trained_on=trained_on(Path(name)),
    )


class _Reader(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.encoder, self.decoder = network.model.encoder, network.model.decoder
        self.heads = network.config.encoder_attention_heads

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        attend = partial(attention, heads=self.heads, allowed=mask[:, None, None].bool())
        states = embed(self.encoder, ids, torch.arange(ids.shape[1]))
        for layer in self.encoder.layers:
            states = encoder_layer(layer, states, attend)
        return tuple(part for layer in self.decoder.layers for part in source_memory(layer, states))


class _Writer(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.decoder, self.heads = network.model.decoder, network.config.decoder_attention_heads
        self.vocabulary = nn.Parameter(network.lm_head.weight.detach().T.contiguous())
        self.bias = nn.Parameter(network.final_logits_bias[0].clone())

    def forward(self, token: Tensor, mask: Tensor, *memories: Tensor) -> tuple[Tensor, ...]:
        """`memories` is each layer's keys and values of the source, then of the tokens written so far."""
        source, past = memories[: len(memories) // 2], memories[len(memories) // 2 :]
        cache: list[Tensor] = []

        def attend(queries: Tensor, *new: Tensor) -> Tensor:
            cache.extend([torch.cat(parts, dim=1) for parts in zip(past[len(cache) :], new, strict=False)])
            return attention(queries, cache[-2], cache[-1], heads=self.heads)

        attend_source = partial(attention, heads=self.heads, allowed=mask[:, None, None].bool())
        states = embed(self.decoder, token, torch.full_like(token, past[0].shape[1]))
        for number, layer in enumerate(self.decoder.layers):
            memory = source[2 * number], source[2 * number + 1]
            states = decoder_layer(layer, states, memory, attend, attend_source)
        return (states @ self.vocabulary + self.bias, *cache)
