"""A parser's epochs: each is validated and checkpointed, and the best one is kept."""

import logging
import math
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from pydantic import BaseModel
from torch import Tensor

from harness import HarnessError
from harness_plugins.structure.learning.examples import Example
from harness_plugins.structure.learning.learners import Learner
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.settings import Learned
from harness_plugins.tuning.checkpoint import load_checkpoint, save_checkpoint

log = logging.getLogger("harness.structure")


class Validation(BaseModel):
    link_f1: float
    type_f1: float
    link_rate: float
    """The percentage of ordered pairs that are predicted to be links."""


class Progress(BaseModel):
    epochs: int = 0
    best_epoch: int = 0
    best_score: float = -1.0


def train_network(
    network: Network,
    learner: Learner,
    examples: Sequence[Example],
    validate: Callable[[], Validation],
    settings: Learned,
    seed: str,
    checkpoint: Path,
) -> Progress:
    """Leave the network with the weights of the epoch that `settings.select` prefers."""
    done, best = _resume(checkpoint, network, learner)
    while done.epochs < settings.epochs and done.epochs - done.best_epoch < (settings.patience or math.inf):
        # Seeded afresh each epoch, so a resumed run draws what an unbroken one would.
        shuffler = random.Random(f"{seed} {done.epochs}")
        torch.manual_seed(shuffler.getrandbits(63))
        loss = learner.run_epoch(examples, done.epochs, shuffler)
        done.epochs += 1
        if not math.isfinite(loss):
            raise HarnessError(f"Training diverged in epoch {done.epochs}. Try a lower rate.")
        found = validate()
        log.info(
            "Epoch %d of %d: loss %.3f; held-out link F1 %.1f, type F1 %.1f; %.1f%% of pairs linked",
            *(done.epochs, settings.epochs, loss, found.link_f1, found.type_f1, found.link_rate),
        )
        scores = {
            "links": found.link_f1,
            "types": found.type_f1,
            "average": (found.link_f1 + found.type_f1) / 2,
        }
        score = scores.get(settings.select, scores["average"])
        if settings.select == "last" or score > done.best_score:
            done.best_epoch, done.best_score = done.epochs, score
            best = {name: value.detach().clone() for name, value in network.state_dict().items()}
        groups = {"network": network.state_dict(), "learner": learner.state(), "best": best}
        save_checkpoint(checkpoint, done.model_dump_json(), groups)
    network.load_state_dict(best)
    return done


def _resume(path: Path, network: Network, learner: Learner) -> tuple[Progress, dict[str, Tensor]]:
    if (saved := load_checkpoint(path)) is None:
        return Progress(), {}
    done, groups = Progress.model_validate_json(saved[0]), saved[1]
    network.load_state_dict(groups["network"])
    learner.restore(groups["learner"])
    log.info("Resuming after epoch %d", done.epochs)
    return done, groups["best"]
