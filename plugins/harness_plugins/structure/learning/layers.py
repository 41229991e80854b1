"""Layers that several parsers use."""

import torch
from torch import Tensor, nn


class Biaffine(nn.Module):
    """Scores class k of each ordered pair as `[source; 1]' U_k [target; 1]` (Dozat and Manning 2017)."""

    def __init__(self, width: int, classes: int, *, target_bias: bool = True) -> None:
        super().__init__()
        self.target_bias = target_bias
        self.weight = nn.Parameter(torch.zeros(classes, width + 1, width + target_bias))

    def forward(self, sources: Tensor, targets: Tensor) -> Tensor:
        """From two of (..., n, width) to (..., source, target, classes)."""
        left = torch.einsum("...si,kij->...skj", with_one(sources), self.weight)
        return torch.einsum("...skj,...tj->...stk", left, with_one(targets) if self.target_bias else targets)


def dense(width: int, units: int, dropout: float = 0.0, slope: float = 0.0) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, units), nn.LeakyReLU(slope), nn.Dropout(dropout))


def with_one(vectors: Tensor) -> Tensor:
    return nn.functional.pad(vectors, (0, 1), value=1.0)


def within(ranges: Tensor, tokens: int) -> Tensor:
    """From ranges (..., n, 2) to the mask (..., n, tokens)."""
    positions = torch.arange(tokens, device=ranges.device)
    return (ranges[..., :1] <= positions) & (positions < ranges[..., 1:])


def span_means(states: Tensor, ranges: Tensor) -> Tensor:
    """From states (..., tokens, width) and ranges (..., n, 2) to (..., n, width)."""
    mask = within(ranges, states.shape[-2]).to(states.dtype)
    return (mask / mask.sum(dim=-1, keepdim=True).clamp(min=1)) @ states


def offsets_between(count: int, device: torch.device) -> Tensor:
    """(source, target): the target's index less the source's."""
    index = torch.arange(count, device=device)
    return index - index[:, None]
