"""The tagger's network."""

from pathlib import Path

import numpy as np
from safetensors.torch import load_file
from torch import Tensor, nn

from harness import TorchModel
from harness_plugins.encoders.samples import MASKS
from harness_plugins.tuning.recurrent import BiLstm


class TaggerNetwork(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, 192), nn.GELU())
        self.recurrent = nn.LSTM(192, 128, batch_first=True, bidirectional=True)
        self.keep = nn.Sequential(nn.Dropout(0.1), nn.Linear(256, 1))

    def forward(self, states: Tensor) -> tuple[Tensor]:
        """From states (batch, tokens, width), without padding, to the logits of keeping (batch, tokens)."""
        return (self.keep(self.recurrent(self.narrow(states))[0]).squeeze(-1),)


class PaddedTagger(nn.Module):
    """A trained tagger for batches with padding, as a GPU needs them."""

    def __init__(self, weights: Path, width: int) -> None:
        super().__init__()
        network = TaggerNetwork(width)
        network.load_state_dict(load_file(weights))
        self.narrow, self.keep = network.narrow, network.keep
        self.recurrent = BiLstm(network.recurrent.input_size, network.recurrent.hidden_size)
        both = network.recurrent.state_dict()
        for lstms, suffix in ((self.recurrent.forwards, ""), (self.recurrent.backwards, "_reverse")):
            lstms[0].load_state_dict({name: both[name + suffix] for name in lstms[0].state_dict()})

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor]:
        """The probability of keeping each token."""
        return (self.keep(self.recurrent(self.narrow(states), mask > 0)).squeeze(-1).sigmoid(),)


def head_model(weights: Path, width: int) -> TorchModel:
    generator = np.random.default_rng(0)
    samples = [
        {"tokens": generator.standard_normal((*mask.shape, width), dtype=np.float32), "attention_mask": mask}
        for mask in MASKS
    ]
    return TorchModel(module=PaddedTagger(weights, width), samples=samples, outputs=["chances"])
