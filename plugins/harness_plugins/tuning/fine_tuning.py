"""Fine-tuning as BERT's authors did it: AdamW, a warm-up, then a linear decay. It resumes mid-epoch."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from harness_plugins.tuning.checkpoint import (
    load_checkpoint,
    optimiser_state,
    restore_optimiser,
    save_checkpoint,
)
from harness_plugins.tuning.loop import Batch, train_steps

log = logging.getLogger("harness.training")

_WARM_UP = 0.1
_STEPS_BETWEEN_CHECKPOINTS = 40


def fine_tune(
    network: nn.Module,
    batches: Sequence[Batch],
    loss: Callable[[Batch], Tensor],
    *,
    rate: float,
    seed: int,
    checkpoint: Path | None = None,
) -> None:
    """Take a step for each batch, on the weights that require gradients. A short run needs no checkpoint."""
    weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    groups = [
        {"params": [weight for weight in weights.values() if weight.ndim > 1], "weight_decay": 0.01},
        {"params": [weight for weight in weights.values() if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, rate, fused=True)
    first, total = 0, len(batches)
    if checkpoint and (saved := load_checkpoint(checkpoint)):
        first, tensors = int(saved[0]), saved[1]
        network.load_state_dict(tensors["weights"], strict=False)
        restore_optimiser(optimiser, tensors["optimiser"])
        log.info("Resuming after step %d of %d", first, total)

    def loss_at(step: int) -> Tensor:
        # Seeded afresh each step, so a resumed run draws what an unbroken one would.
        torch.manual_seed(random.Random(f"{seed} {step}").getrandbits(63))
        return loss(batches[step - 1])

    schedule = LambdaLR(optimiser, lambda taken: _rate_factor(first + taken + 1, total))
    started = time.monotonic()
    for done in range(first, total, _STEPS_BETWEEN_CHECKPOINTS):
        last = min(done + _STEPS_BETWEEN_CHECKPOINTS, total)
        mean_loss = train_steps(network, range(done + 1, last + 1), loss_at, schedule, clip=1.0)
        if checkpoint:
            moments = optimiser_state(optimiser)
            save_checkpoint(checkpoint, str(last), {"weights": weights, "optimiser": moments})
            minutes = (time.monotonic() - started) / (last - first) * (total - last) / 60
            log.info("Step %d of %d: loss %.3f, about %.0f min left", last, total, mean_loss, minutes)
    network.eval()


def _rate_factor(step: int, steps: int) -> float:
    """The share of the full learning rate at a step, which counts from 1."""
    warm_up = math.ceil(_WARM_UP * steps)
    return min(step / warm_up, (steps + 1 - step) / (steps + 1 - warm_up)) if steps else 0.0
