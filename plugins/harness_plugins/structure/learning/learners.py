"""Optimisers that train a network for one epoch. Their state is flat tensors, for safetensors."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from harness import progress
from harness_plugins.structure.learning.examples import Example
from harness_plugins.structure.learning.network import Network
from harness_plugins.tuning.batches import bucketed_batches
from harness_plugins.tuning.checkpoint import optimiser_state, restore_optimiser
from harness_plugins.tuning.hardware import Hardware
from harness_plugins.tuning.loop import train_steps


class Learner(Protocol):
    def run_epoch(self, examples: Sequence[Example], epoch: int, shuffler: random.Random) -> float:
        """Train for the epoch with this number, from 0, and give the mean loss."""

    def state(self) -> dict[str, Tensor]: ...

    def restore(self, state: dict[str, Tensor]) -> None: ...


@dataclass
class GradientLearner:
    network: Network
    optimiser: torch.optim.Optimizer
    hardware: Hardware
    batch: int
    decay: Callable[[float], float] = lambda epochs: 1.0
    """The factor on the learning rate after a number of epochs, which may be fractional."""
    clip: float | None = None
    buckets: bool = True
    """Whether a batch's comments are of like length, which saves padding."""

    def run_epoch(self, examples: Sequence[Example], epoch: int, shuffler: random.Random) -> float:
        batches = bucketed_batches(
            examples, self.batch, lambda example: len(example.graph.text) if self.buckets else 0, shuffler
        )
        schedule = LambdaLR(self.optimiser, lambda step: self.decay(epoch + (step + 0.5) / len(batches)))
        shown = progress(batches, f"Epoch {epoch + 1}")
        return train_steps(self.network, shown, self._loss, schedule, clip=self.clip)

    def _loss(self, batch: Sequence[Example]) -> Tensor:
        with self.hardware.autocast():
            return self.network.loss(batch)

    def state(self) -> dict[str, Tensor]:
        return optimiser_state(self.optimiser)

    def restore(self, state: dict[str, Tensor]) -> None:
        restore_optimiser(self.optimiser, state)


def warm_up_and_decay(epochs: int) -> Callable[[float], float]:
    """A learning rate that warms up for a tenth of the training, and then decays linearly to zero."""
    return lambda done: min(10 * done / epochs, (1 - done / epochs) / 0.9)
