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
from harness_plugins.tuning.hardware import Hardware

_BATCHES_IN_A_POOL = 12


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
        batches, total = _batches(examples, self.batch, shuffler), 0.0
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
        moments = self.optimiser.state_dict()["state"]
        return {f"{index}.{name}": value for index, each in moments.items() for name, value in each.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in state.items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = value
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})


def rise_and_fall(epochs: int) -> Callable[[float], float]:
    """A rate that rises for a tenth of the training, and falls to nothing in a straight line."""
    return lambda done: min(10 * done / epochs, (1 - done / epochs) / 0.9)


def _batches(examples: Sequence[Example], size: int, shuffler: random.Random) -> list[list[Example]]:
    """Random batches of comments that are alike in length, so that little is spent on padding."""
    order, pool = shuffler.sample(examples, len(examples)), size * _BATCHES_IN_A_POOL
    for start in range(0, len(order), pool):
        order[start : start + pool] = sorted(
            order[start : start + pool], key=lambda each: len(each.graph.text)
        )
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    shuffler.shuffle(batches)
    return batches
