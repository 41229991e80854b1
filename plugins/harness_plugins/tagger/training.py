"""Training the tagger on an encoder's frozen states."""

import logging
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import Tensor, nn

from harness import (
    Compression,
    align,
    equal_length_batches,
    kept_text,
    kept_words,
    progress,
    text_chunks,
    word_f1,
)
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.tagger.network import TaggerNetwork
from harness_plugins.tagger.saved import CONFIG, WEIGHTS, TaggerConfig

log = logging.getLogger("harness.tagger")

_THRESHOLDS = (0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
# Some copies of the corpus are tokenised, with digits masked. The encoder should see ordinary text.
_UNTOKENISE = ((r"``|''", '"'), (r" (n't)\b", r"\1"), (r"##", "12"), (r"-lrb-", "("), (r"-rrb-", ")"))


@dataclass(frozen=True)
class _Example:
    item: Compression
    states: Tensor
    """In float16, which halves the memory that a corpus takes."""
    offsets: NDArray[np.integer]
    kept: Tensor


def train_tagger(
    encoder: TransformerEncoder,
    layer: int,
    train: Sequence[Compression],
    dev: Sequence[Compression],
    epochs: int,
    seed: int,
    folder: Path,
) -> None:
    plain = [Compression(_untokenised(item.sentence), _untokenised(item.compression)) for item in train]
    examples, held_out = _encoded(encoder, plain), _encoded(encoder, dev)
    torch.manual_seed(seed)
    network = TaggerNetwork(width := examples[0].states.shape[1])
    shuffler = random.Random(seed)
    schedule = [_shuffled_batches(examples, shuffler) for _ in range(epochs)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    rate = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=sum(map(len, schedule)))
    for epoch, batches in enumerate(schedule, 1):
        network.train()
        for batch in progress(batches, f"Epoch {epoch}"):
            optimiser.zero_grad()
            _loss(network, batch).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            rate.step()
        score, threshold = _best_threshold(network, held_out)
        log.info("Epoch %d of %d: dev word F1 %.2f at the threshold %.2f", epoch, epochs, score, threshold)

    config = TaggerConfig(
        model=encoder.provenance["model"],
        revision=encoder.provenance["revision"],
        layer=layer,
        width=width,
        threshold=threshold,
        train_items=len(examples),
        dev_word_f1=round(score, 2),
    )
    save_file(network.state_dict(), folder / WEIGHTS)
    (folder / CONFIG).write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")


def _untokenised(text: str) -> str:
    for pattern, replacement in _UNTOKENISE:
        text = re.sub(pattern, replacement, text)
    return text


def _encoded(encoder: TransformerEncoder, items: Sequence[Compression]) -> list[_Example]:
    by_sentence = {item.sentence: item for item in items}
    examples = []
    for chunk in text_chunks(by_sentence):
        for sentence, tokens in zip(chunk, encoder.encode(chunk), strict=True):
            item = by_sentence[sentence]
            kept = torch.tensor(tokens.kept(align(sentence, item.compression)), dtype=torch.float32)
            examples.append(_Example(item, torch.tensor(tokens.vectors).half(), tokens.offsets, kept))
        log.info("Encoded %d of %d sentences", len(examples), len(by_sentence))
    return examples


def _shuffled_batches(examples: Sequence[_Example], shuffler: random.Random) -> list[list[_Example]]:
    order = shuffler.sample(examples, len(examples))
    batches = equal_length_batches([len(example.kept) for example in order])
    shuffler.shuffle(batches)
    return [[order[index] for index in batch] for batch in batches]


def _loss(network: TaggerNetwork, batch: Sequence[_Example]) -> Tensor:
    (logits,) = network(torch.stack([example.states for example in batch]).float())
    return nn.functional.binary_cross_entropy_with_logits(logits, torch.stack([each.kept for each in batch]))


def _best_threshold(network: TaggerNetwork, examples: Sequence[_Example]) -> tuple[float, float]:
    """The best word F1, and the threshold that gives it."""
    network.eval()
    with torch.no_grad():
        chances = [network(example.states[None].float())[0][0].sigmoid().numpy() for example in examples]

    def score(threshold: float) -> float:
        compressions = [
            kept_text(each.item.sentence, kept_words(each.item.sentence, each.offsets, chance, threshold))
            for each, chance in zip(examples, chances, strict=True)
        ]
        return word_f1(compressions, [example.item.compression for example in examples])

    return max((score(threshold), threshold) for threshold in _THRESHOLDS)
