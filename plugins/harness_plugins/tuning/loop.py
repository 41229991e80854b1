"""Fine-tuning as BERT's authors did it: AdamW, a warm-up, then a linear decay. It resumes mid-epoch."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import TypeVar

import torch
from torch import Tensor, nn

from harness import HarnessError
from harness_plugins.tuning.checkpoint import (
    load_checkpoint,
    optimiser_state,
    restore_optimiser,
    save_checkpoint,
)

log = logging.getLogger("harness.training")

Batch = TypeVar("Batch")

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
    weights = {name: each for name, each in network.named_parameters() if each.requires_grad}
    optimiser = torch.optim.AdamW(
        [
            {"params": [each for each in weights.values() if each.ndim > 1], "weight_decay": 0.01},
            {"params": [each for each in weights.values() if each.ndim <= 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    first = 0
    if checkpoint and (saved := load_checkpoint(checkpoint)):
        first, groups = int(saved[0]), saved[1]
        network.load_state_dict(groups["weights"], strict=False)
        restore_optimiser(optimiser, groups["optimiser"])
        log.info("Resuming after step %d of %d", first, len(batches))

    network.train()
    started, losses = time.monotonic(), []
    for step, batch in enumerate(batches[first:], first + 1):
        # Seeded afresh each step, so a resumed run draws what an unbroken one would.
        torch.manual_seed(random.Random(f"{seed} {step}").getrandbits(63))
        for group in optimiser.param_groups:
            group["lr"] = rate * _share_of_rate(step, len(batches))
        (value := loss(batch)).backward()
        losses.append(value.item())
        if not math.isfinite(losses[-1]):
            raise HarnessError(f"Training diverged in step {step}. Try a lower rate.")
        nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if checkpoint and (step % _STEPS_BETWEEN_CHECKPOINTS == 0 or step == len(batches)):
            save_checkpoint(
                checkpoint, str(step), {"weights": weights, "optimiser": optimiser_state(optimiser)}
            )
            left = (time.monotonic() - started) / (step - first) * (len(batches) - step) / 60
            log.info("Step %d of %d: loss %.3f, about %.0f min left", step, len(batches), fmean(losses), left)
            losses.clear()
    network.eval()


def _share_of_rate(step: int, steps: int) -> float:
    warm = math.ceil(_WARM_UP * steps)
    return min(step / warm, (steps + 1 - step) / (steps + 1 - warm))
