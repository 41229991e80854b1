"""A small tagger that finds the propositions of raw text in a frozen encoder's states."""

import copy
import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from harness import ArgumentGraph, Tokens, TorchModel, progress
from harness.parsing import tagged, tags_of

_EPOCHS = 8
_COMMENTS_A_STEP = 4
_UNITS = 128


class BoundaryTagger(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.narrow = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, _UNITS), nn.GELU())
        self.around = nn.Conv1d(_UNITS, _UNITS, 5, padding=2)
        self.tag = nn.Sequential(nn.GELU(), nn.Dropout(0.2), nn.Linear(_UNITS, 3))

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        """From (1, tokens, width) to the logits of outside, begin and inside."""
        return (self.tag(self.around(self.narrow(tokens).mT).mT),)

    @torch.no_grad()
    def find(self, text: str, tokens: Tokens) -> ArgumentGraph:
        return tagged(text, tokens.offsets, self(torch.from_numpy(tokens.vectors)[None])[0][0].numpy())

    def torch_model(self) -> TorchModel:
        generator = np.random.default_rng(0)
        samples = [{"tokens": generator.standard_normal((1, n, self.width), np.float32)} for n in (9, 2, 70)]
        return TorchModel(
            module=copy.deepcopy(self), samples=samples, outputs=["logits"], varying_axes={"tokens": [1]}
        )


def train_boundaries(graphs: Sequence[ArgumentGraph], encoded: Sequence[Tokens], seed: int) -> BoundaryTagger:
    torch.manual_seed(seed)
    network, shuffler = BoundaryTagger(encoded[0].vectors.shape[1]), random.Random(seed)
    examples = [
        (torch.from_numpy(tokens.vectors)[None], torch.from_numpy(tags_of(graph, tokens.offsets)))
        for graph, tokens in zip(graphs, encoded, strict=True)
    ]
    order = [each for _ in range(_EPOCHS) for each in shuffler.sample(examples, len(examples))]
    steps = [order[start : start + _COMMENTS_A_STEP] for start in range(0, len(order), _COMMENTS_A_STEP)]
    optimiser = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.1)
    rate = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(steps))
    for batch in progress(steps, "Learning boundaries"):
        optimiser.zero_grad()
        logits = torch.cat([network(states)[0][0] for states, _ in batch])
        nn.functional.cross_entropy(logits, torch.cat([tags for _, tags in batch])).backward()
        optimiser.step()
        rate.step()
    # Rounded now, so that the saved model predicts what this one does.
    return network.half().float().eval()
