"""torch's LSTM as ONNX's. Tracing it step by step takes seconds, and can fix the length into the graph."""

from typing import Any

import torch
from torch import Tensor, nn


def is_plain_lstm(module: nn.Module) -> bool:
    return type(module) is nn.LSTM and module.num_layers == 1 and module.bias and not module.proj_size


class LstmOperator(nn.Module):
    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.batch_first, self.units = lstm.batch_first, lstm.hidden_size
        self.directions = ("", "_reverse")[: 1 + lstm.bidirectional]

        def gates(name: str) -> Tensor:
            # torch orders them input, forget, cell, output. ONNX puts the output second.
            by_direction = [getattr(lstm, f"{name}_l0{side}").detach().chunk(4) for side in self.directions]
            return torch.stack([torch.cat([i, o, f, c]) for i, f, c, o in by_direction])

        self.weights, self.recurrence = nn.Parameter(gates("weight_ih")), nn.Parameter(gates("weight_hh"))
        self.bias = nn.Parameter(torch.cat([gates("bias_ih"), gates("bias_hh")], dim=1))

    def forward(self, inputs: Tensor, hx: Any = None) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        steps = inputs.transpose(0, 1) if self.batch_first else inputs
        last = (len(self.directions), steps.shape[1], self.units)
        states, hidden, cell = torch.onnx.ops.symbolic_multi_out(
            "LSTM",
            [steps, self.weights, self.recurrence, self.bias, *(() if hx is None else (None, *hx))],
            {"hidden_size": self.units, "direction": "bidirectional" if last[0] == 2 else "forward"},
            dtypes=[steps.dtype] * 3,
            shapes=[(steps.shape[0], *last), last, last],
        )
        states = states.permute(2, 0, 1, 3) if self.batch_first else states.transpose(1, 2)
        return states.flatten(2), (hidden, cell)
