"""Unfinished training on disk: named groups of tensors, and a note of how far it has come."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

log = logging.getLogger("harness.training")


def save_checkpoint(path: Path, progress: str, groups: Mapping[str, Mapping[str, Tensor]]) -> None:
    # Copied, because safetensors refuses tensors that share memory, as an LSTM's do on a GPU.
    tensors = {
        f"{group}/{name}": value.detach().cpu().clone(memory_format=torch.contiguous_format)
        for group, members in groups.items()
        for name, value in members.items()
    }
    save_file(tensors, partial := path.with_suffix(".partial"), {"progress": progress})
    partial.replace(path)


def load_checkpoint(path: Path) -> tuple[str, dict[str, dict[str, Tensor]]] | None:
    """What was saved, or None if training must start from the beginning."""
    if not path.exists():
        return None
    try:
        with safe_open(path, "pt") as file:
            progress = file.metadata()["progress"]
        tensors = load_file(path)
    except (SafetensorError, KeyError, TypeError):
        log.warning("The checkpoint %s is damaged. Training starts again.", path)
        return None
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        group, _, name = key.partition("/")
        groups[group][name] = value.clone()
    return progress, groups


def optimiser_state(optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    state = optimiser.state_dict()["state"]
    return {f"{index}.{name}": value for index, moments in state.items() for name, value in moments.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, saved: Mapping[str, Tensor]) -> None:
    state: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key, value in saved.items():
        index, _, name = key.partition(".")
        state[int(index)][name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": dict(state)})
