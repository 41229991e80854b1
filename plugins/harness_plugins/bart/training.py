"""Fine-tuning BART to write each sentence's compression."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from harness import Compression, Context
from harness_plugins.bart.network import (
    Attend,
    attention,
    decoder_layer,
    embed,
    encoder_layer,
    load_bart,
    source_memory,
)
from harness_plugins.bart.saved import BartConfig
from harness_plugins.bart.settings import BartSettings
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.tuning.batches import random_batches
from harness_plugins.tuning.fine_tuning import fine_tune
from harness_plugins.tuning.hardware import Hardware

# BART numbers its tokens by frequency.
_COMMON_TOKENS = 2000


def train_bart(context: Context, settings: BartSettings, items: Sequence[Compression], folder: Path) -> None:
    base = resolve(settings.base_model)
    network, tokenizer = load_bart(base)
    hardware = Hardware.choose(context.device, autocast=True)
    objective = Objective(network.to(hardware.device), tokenizer, settings.tuned_layers, hardware)
    batches = random_batches(items, settings.batch_size, settings.epochs, context.seed)
    with context.checkpoints(dict(settings), base.revision, [astuple(item) for item in items]) as unfinished:
        checkpoint = unfinished / "bart.safetensors"
        fine_tune(network, batches, objective, rate=settings.rate, seed=context.seed, checkpoint=checkpoint)
        _decode_greedily(network)
        with base.loading():
            network.cpu().save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        config = BartConfig(
            model=base.name,
            revision=base.revision,
            train_items=len(items),
            epochs=settings.epochs,
            tuned_layers=settings.tuned_layers,
        )
        config.write(folder)


def _decode_greedily(network: Any) -> None:
    """For whoever opens the folder in transformers. BART's own defaults, such as its ban on repeated
    trigrams, suit summaries and not deletion."""
    from transformers import GenerationConfig

    config = network.config
    special = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
    network.generation_config = GenerationConfig(
        **{name: getattr(config, name) for name in special},
        forced_bos_token_id=config.bos_token_id,
        max_length=config.max_position_embeddings,
    )
    # transformers 4 keeps a second copy here.
    neutral = {"no_repeat_ngram_size": 0, "num_beams": 1, "early_stopping": False}
    config.update({name: value for name, value in neutral.items() if hasattr(config, name)})


class _Packing:
    """A batch's tokens in one row, without padding. Only attention lays them out by sentence."""

    def __init__(self, sequences: Sequence[Sequence[int]], device: torch.device) -> None:
        self.lengths = [len(ids) for ids in sequences]
        self.ids = torch.tensor([id_ for ids in sequences for id_ in ids], device=device)
        places = torch.arange(max(self.lengths), device=device)
        self.mask = places < torch.tensor(self.lengths, device=device)[:, None]
        self.positions = places.expand_as(self.mask)[self.mask]

    def attending(self, other: "_Packing", heads: int, *, causal: bool = False) -> Attend:
        allowed = other.mask[:, None, None, :]
        if causal:
            allowed = allowed.expand(-1, -1, allowed.shape[-1], -1).tril()
        return lambda queries, keys, values: attention(
            self._padded(queries), other._padded(keys), other._padded(values), heads=heads, allowed=allowed
        )[self.mask]

    def _padded(self, states: Tensor) -> Tensor:
        return states.new_zeros(*self.mask.shape, states.shape[-1]).index_put((self.mask,), states)


class Objective:
    """The cross-entropy of a batch's compressions.

    With `tuned_layers`, the embeddings and the encoder's lower layers are frozen and run once a sentence,
    and the softmax is over the batch's tokens and the common ones (Jean et al. 2015).
    """

    def __init__(self, network: Any, tokenizer: Any, tuned_layers: int | None, hardware: Hardware) -> None:
        self._network, self._tokenizer, self._hardware = network, tokenizer, hardware
        self._encoder, self._decoder = network.model.encoder, network.model.decoder
        self._tunes_all = tuned_layers is None
        self._frozen = 0 if tuned_layers is None else max(0, len(self._encoder.layers) - tuned_layers)
        self._lower_states: dict[str, Tensor] = {}
        if not self._tunes_all:
            self._encoder.requires_grad_(False).layers[self._frozen :].requires_grad_(True)
            self._decoder.embed_tokens.requires_grad_(False)

    def __call__(self, batch: Sequence[Compression]) -> Tensor:
        config, device = self._network.config, self._hardware.device
        source = _Packing(self._ids([item.sentence for item in batch]), device)
        wanted = self._ids([item.compression for item in batch])
        shown = _Packing([[config.decoder_start_token_id, *ids[:-1]] for ids in wanted], device)
        encoded = self._lower([item.sentence for item in batch], source)
        with self._hardware.autocast():
            encoded = self._encode(self._encoder.layers[self._frozen :], encoded, source)
            own = shown.attending(shown, config.decoder_attention_heads, causal=True)
            across = shown.attending(source, config.decoder_attention_heads)
            states = embed(self._decoder, shown.ids, shown.positions)
            for layer in self._decoder.layers:
                states = decoder_layer(layer, states, source_memory(layer, encoded), own, across)
            # The first token is always the same, and decoding forces it.
            learnt = shown.positions > 0
            return self._cross_entropy(states[learnt], _Packing(wanted, device).ids[learnt], source.ids)

    def _ids(self, texts: list[str]) -> list[list[int]]:
        limit = self._network.config.max_position_embeddings
        return list(self._tokenizer(texts, truncation=True, max_length=limit)["input_ids"])

    def _encode(self, layers: Any, states: Tensor, source: _Packing) -> Tensor:
        for layer in layers:
            attend = source.attending(source, self._network.config.encoder_attention_heads)
            states = encoder_layer(layer, states, attend)
        return states

    def _lower(self, sentences: list[str], source: _Packing) -> Tensor:
        if self._tunes_all:
            return embed(self._encoder, source.ids, source.positions)
        if any(sentence not in self._lower_states for sentence in sentences):
            was_training = self._encoder.training
            embedded = embed(self._encoder.eval(), source.ids, source.positions)
            states = self._encode(self._encoder.layers[: self._frozen], embedded, source).half().cpu()
            self._lower_states |= zip(sentences, states.split(source.lengths), strict=True)
            self._encoder.train(was_training)
        return torch.cat([self._lower_states[text] for text in sentences]).to(self._hardware.device).float()

    def _cross_entropy(self, states: Tensor, wanted: Tensor, source: Tensor) -> Tensor:
        weight, bias = self._network.lm_head.weight, self._network.final_logits_bias[0]
        if not self._tunes_all:
            common = torch.arange(min(_COMMON_TOKENS, len(weight)), device=wanted.device)
            candidates, places = torch.cat([wanted, source, common]).unique(return_inverse=True)
            weight, bias, wanted = weight[candidates], bias[candidates], places[: len(wanted)]
        return nn.functional.cross_entropy(nn.functional.linear(states, weight, bias), wanted)
