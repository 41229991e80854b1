"""The tagger's network."""

from pathlib import Path

import numpy as np
from safetensors.torch import load_file
from torch import Tensor, nn

from harness import TorchModel


class TaggerNetwork(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, 192), nn.GELU())
        self.recurrent = nn.LSTM(192, 128, batch_first=True, bidirectional=True)
        self.keep = nn.Sequential(nn.Dropout(0.1), nn.Linear(256, 1))

    def forward(self, states: Tensor) -> tuple[Tensor]:
        """From states (batch, tokens, width), without padding, to the logits of keeping (batch, tokens)."""
        return (self.keep(self.recurrent(self.narrow(states))[0]).squeeze(-1),)


def torch_model(weights: Path, width: int) -> TorchModel:
    network = TaggerNetwork(width)
    network.load_state_dict(load_file(weights))
    generator = np.random.default_rng(0)
    shapes = ((2, 9, width), (1, 2, width), (3, 70, width))
    samples = [{"states": generator.standard_normal(shape, dtype=np.float32)} for shape in shapes]
    return TorchModel(module=network, samples=samples, outputs=["logits"])
