"""The ways of updating a network for an epoch. Their state is flat tensors, for safetensors."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from harness import progress
from harness_plugins.structure.learning.examples import Example
from harness_plugins.structure.learning.network import Network
from harness_plugins.tuning.batches import shuffled_batches
from harness_plugins.tuning.checkpoint import optimiser_state, restore_optimiser
from harness_plugins.tuning.hardware import Hardware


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
    """The share of each rate to use after so many epochs."""
    clip: float | None = None

    def __post_init__(self) -> None:
        self._rates = [group["lr"] for group in self.optimiser.param_groups]

    def run_epoch(self, examples: Sequence[Example], epoch: int, shuffler: random.Random) -> float:
        batches = shuffled_batches(examples, self.batch, lambda each: len(each.graph.text), shuffler)
        total = 0.0
        for step, batch in enumerate(progress(batches, f"Epoch {epoch + 1}")):
            for group, rate in zip(self.optimiser.param_groups, self._rates, strict=True):
                group["lr"] = rate * self.decay(epoch + (step + 0.5) / len(batches))
            with self.hardware.autocast():
                loss = self.network.loss(batch)
            # A hinge loss of nothing has no gradient, and Adam's momentum must not move on regardless.
            if loss.item() == 0:
                continue
            loss.backward()
            if self.clip:
                nn.utils.clip_grad_norm_(self.network.parameters(), self.clip)
            self.optimiser.step()
            self.optimiser.zero_grad()
            total += loss.item()
        return total / len(batches)

    def state(self) -> dict[str, Tensor]:
        return optimiser_state(self.optimiser)

    def restore(self, state: dict[str, Tensor]) -> None:
        restore_optimiser(self.optimiser, state)


def rise_and_fall(epochs: int) -> Callable[[float], float]:
    """A rate that rises for a tenth of the training, and falls to nothing in a straight line."""
    return lambda done: min(10 * done / epochs, (1 - done / epochs) / 0.9)
