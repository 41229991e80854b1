"""Tuning an entailment model's adapters on texts and claims."""

import logging
import random
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import torch
from torch import Tensor, nn

from harness import Context, LabelledStance, UsageError
from harness_plugins.encoders.pretrained import Pretrained
from harness_plugins.encoders.samples import pair_batch
from harness_plugins.sides.network import PairNetwork
from harness_plugins.tuning.adapters import add_adapters, save_adapters
from harness_plugins.tuning.batches import bucketed_batches
from harness_plugins.tuning.fine_tuning import fine_tune
from harness_plugins.tuning.hardware import Hardware

log = logging.getLogger("harness.training")

_CLASSES = ("pro", "con", "neutral")
RANK, _BATCH, _RATE = 16, 32, 1e-3
# Crowd labels are noisy, and a model that is never quite sure gives scores that can be ranked.
_SMOOTHING = 0.02


def tune_entailment(
    context: Context, model: Pretrained, epochs: Sequence[Sequence[LabelledStance]], path: Path
) -> PairNetwork:
    """`epochs` has the examples of each. The adapters are saved at `path`."""
    hardware, network = Hardware.choose(context.device, autocast=True), PairNetwork(model)
    if len(network.order) != len(_CLASSES):
        raise UsageError(f"{model.name} is no entailment model with three classes.")
    torch.manual_seed(context.seed)
    add_adapters(network, RANK)
    network.to(hardware.device)
    network.tokenizer.enable_truncation(network.limit)
    log.info("Training on %d examples (%s)", sum(map(len, epochs)), hardware)

    def loss(batch: Sequence[LabelledStance]) -> Tensor:
        inputs = pair_batch(network.tokenizer.encode_batch([(item.text, item.topic) for item in batch]))
        with hardware.autocast():
            logits = network.logits(*(torch.from_numpy(ids).to(hardware.device) for ids in inputs.values()))
        wanted = torch.tensor([_CLASSES.index(item.stance) for item in batch], device=hardware.device)
        return nn.functional.cross_entropy(logits, wanted, label_smoothing=_SMOOTHING)

    shuffler = random.Random(context.seed)
    batches = [
        batch for examples in epochs for batch in bucketed_batches(examples, _BATCH, _length, shuffler)
    ]
    key = (model.revision, str(hardware), [[*map(astuple, examples)] for examples in epochs])
    with context.checkpoints(*key) as folder:
        fine_tune(network, batches, loss, rate=_RATE, seed=context.seed, checkpoint=folder / path.name)
        path.write_bytes(save_adapters(network))
    return network


def _length(example: LabelledStance) -> int:
    return len(example.text) + len(example.topic)
