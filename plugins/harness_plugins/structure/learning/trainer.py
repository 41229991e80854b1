"""The one training loop: it logs, checkpoints and resumes each epoch, and keeps the best."""

import logging
import math
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from harness import HarnessError
from harness_plugins.structure.learning.examples import Example
from harness_plugins.structure.learning.learners import Learner
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.systems import Learned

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
        network.train()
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
        _save(checkpoint, done, {"network": network.state_dict(), "learner": learner.state(), "best": best})
    network.load_state_dict(best)
    return done


def _save(path: Path, done: Progress, parts: dict[str, dict[str, Tensor]]) -> None:
    # Copied, because safetensors refuses tensors that share memory, as an LSTM's do on a GPU.
    tensors = {
        f"{part}/{name}": value.detach().cpu().clone(memory_format=torch.contiguous_format)
        for part, each in parts.items()
        for name, value in each.items()
    }
    save_file(tensors, partial := path.with_suffix(".partial"), {"progress": done.model_dump_json()})
    partial.replace(path)


def _resume(path: Path, network: Network, learner: Learner) -> tuple[Progress, dict[str, Tensor]]:
    if not path.exists():
        return Progress(), {}
    try:
        with safe_open(path, "pt") as file:
            done = Progress.model_validate_json(file.metadata()["progress"])
        tensors = load_file(path)
    except (SafetensorError, ValueError, KeyError):
        log.warning("The checkpoint %s is damaged. Training starts again.", path)
        return Progress(), {}

    def part(prefix: str) -> dict[str, Tensor]:
        return {
            key.removeprefix(prefix): value.clone()
            for key, value in tensors.items()
            if key.startswith(prefix)
        }

    network.load_state_dict(part("network/"))
    learner.restore(part("learner/"))
    log.info("Resuming after epoch %d", done.epochs)
    return done, part("best/")
