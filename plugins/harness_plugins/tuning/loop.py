"""The gradient-descent loop that trains every network."""

import math
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import TypeVar

from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler

from harness import HarnessError

Batch = TypeVar("Batch")


def train_steps(
    network: nn.Module,
    batches: Iterable[Batch],
    loss_of: Callable[[Batch], Tensor],
    schedule: LRScheduler,
    *,
    clip: float | None = None,
) -> float:
    """Take one step of the schedule's optimiser for each batch, and return the mean loss.

    `clip` is the largest norm that the gradient may have.
    """
    network.train()
    losses = []
    for batch in batches:
        loss = loss_of(batch)
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise HarnessError("Training diverged: the loss is not a finite number. Try a lower rate.")
        # A hinge loss of zero leaves no gradient, so the step moves nothing, not even by momentum.
        if losses[-1]:
            loss.backward()
        if clip:
            nn.utils.clip_grad_norm_(network.parameters(), clip)
        schedule.optimizer.step()
        schedule.optimizer.zero_grad()
        schedule.step()
    return fmean(losses)
