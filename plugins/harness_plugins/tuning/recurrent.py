"""A bidirectional LSTM for padded batches."""

import torch
from torch import Tensor, nn


class BiLstm(nn.Module):
    """A bidirectional LSTM that padding does not affect. Packed sequences would be several times slower."""

    def __init__(self, width: int, units: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        widths = [width] + [2 * units] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, units, batch_first=True) for size in widths)
        self.backwards = nn.ModuleList(nn.LSTM(size, units, batch_first=True) for size in widths)
        self.dropout = dropout

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """From (batch, steps, width) and the mask (batch, steps) to (batch, steps, 2 * units)."""
        steps = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            if self.dropout:
                # One mask for all steps (Gal and Ghahramani 2016).
                inputs = inputs * nn.functional.dropout(
                    torch.ones_like(inputs[:, :1]), self.dropout, self.training
                )
            reverse = rows(backwards(rows(inputs, mirror))[0], mirror)
            inputs = torch.cat([forwards(inputs)[0], reverse], dim=-1)
        return inputs


def rows(states: Tensor, indices: Tensor) -> Tensor:
    """From (batch, steps, width) and (batch, n) to (batch, n, width)."""
    return states.gather(1, indices[..., None].expand(-1, -1, states.shape[-1]))
