"""Low-rank adapters (Hu et al. 2022), so that what is tuned of a hub model takes a few MB."""

import re

import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from harness import LoadError

_LAYER = re.compile(r"\blayers?\.(\d+)\.")
_SCALE = 2
FURTHER = 0.5
"""The share of the usual learning rate at which trained adapters are tuned further."""


class _Adapted(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, rank, bias=False)
        self.up = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states: Tensor) -> Tensor:
        adapted: Tensor = self.frozen(states) + _SCALE * self.up(self.down(states))
        return adapted


def add_adapters(network: nn.Module, rank: int, layers: int | None = None) -> None:
    """Freeze the network, and adapt each matrix of its top `layers`, or of all its layers."""
    network.requires_grad_(False)
    depths = {
        name: int(found[1])
        for name, part in network.named_modules()
        if isinstance(part, nn.Linear) and (found := _LAYER.search(name))
    }
    for name, depth in depths.items():
        if layers is None or depth > max(depths.values()) - layers:
            network.set_submodule(name, _Adapted(network.get_submodule(name), rank))  # type: ignore[arg-type]
    # So few weights in so few steps do not overfit, and on a CPU dropout takes a third of the time.
    for part in network.modules():
        if isinstance(part, nn.Dropout):
            part.p = 0


def save_adapters(network: nn.Module) -> bytes:
    """The content of a safetensors file."""
    tuned = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    return save({name: weight.detach().cpu().half() for name, weight in tuned.items()})


def load_adapters(network: nn.Module, adapters: bytes) -> None:
    """Put saved adapters into a network that `add_adapters` has prepared, to tune them further."""
    if network.load_state_dict(load(adapters), strict=False).unexpected_keys:
        raise LoadError("The trained adapters do not fit their model.")


def merge_adapters(network: nn.Module, adapters: bytes) -> None:
    """Add saved adapters into the stock network's matrices, which then runs as fast as before."""
    saved, weights = {name: w.float() for name, w in load(adapters).items()}, network.state_dict()
    try:
        with torch.no_grad():
            for name, down in saved.items():
                if name.endswith(".down.weight"):
                    matrix = name.removesuffix(".down.weight")
                    weights[f"{matrix}.weight"] += _SCALE * saved[f"{matrix}.up.weight"] @ down
    except (KeyError, RuntimeError) as error:
        raise LoadError("The trained adapters do not fit their model.") from error
