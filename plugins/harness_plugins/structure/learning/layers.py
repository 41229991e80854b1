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


class BiLstm(nn.Module):
    """A bidirectional LSTM that padding does not affect. Packed sequences would be several times slower."""

    def __init__(self, width: int, units: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        widths = [width] + [2 * units] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(each, units, batch_first=True) for each in widths)
        self.backwards = nn.ModuleList(nn.LSTM(each, units, batch_first=True) for each in widths)
        self.dropout = dropout

    def forward(self, inputs: Tensor, present: Tensor) -> Tensor:
        """From (batch, steps, width) and the mask (batch, steps) to (batch, steps, 2 * units)."""
        steps = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = torch.where(present, present.sum(dim=1, keepdim=True) - 1 - steps, steps)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            if self.dropout:
                # One mask for all steps (Gal and Ghahramani 2016).
                inputs = inputs * nn.functional.dropout(
                    torch.ones_like(inputs[:, :1]), self.dropout, self.training
                )
            reverse = rows(backwards(rows(inputs, mirror))[0], mirror)
            inputs = torch.cat([forwards(inputs)[0], reverse], dim=-1)
        return inputs


def dense(width: int, units: int, dropout: float = 0.0, slope: float = 0.0) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, units), nn.LeakyReLU(slope), nn.Dropout(dropout))


def with_one(vectors: Tensor) -> Tensor:
    return nn.functional.pad(vectors, (0, 1), value=1.0)


def rows(states: Tensor, indices: Tensor) -> Tensor:
    """From (batch, steps, width) and (batch, n) to (batch, n, width)."""
    return states.gather(1, indices[..., None].expand(-1, -1, states.shape[-1]))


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
