"""A small tagger that finds the propositions of raw text in a frozen encoder's states."""

import copy
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.lr_scheduler import LinearLR

from harness import ArgumentGraph, Tokens, TorchModel, progress
from harness.parsing import tags_of
from harness_plugins.encoders.samples import MASKS
from harness_plugins.tuning.batches import in_groups
from harness_plugins.tuning.loop import train_steps

_COMMENTS_A_STEP = 4
_UNITS = 128


class BoundaryTagger(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.narrow = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, _UNITS), nn.GELU())
        self.around = nn.Conv1d(_UNITS, _UNITS, 5, padding=2)
        self.tag = nn.Sequential(nn.GELU(), nn.Dropout(0.2), nn.Linear(_UNITS, 3))

    @classmethod
    def from_weights(cls, weights: dict[str, Tensor]) -> "BoundaryTagger":
        network = cls(width=weights["narrow.1.weight"].shape[1])
        network.load_state_dict(weights)
        return network.eval()

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> tuple[Tensor]:
        """From (comments, tokens, width) to the logits of outside, begin and inside."""
        narrowed = self.narrow(tokens)
        if mask is not None:
            # The convolution must see zeros past a comment's end, as it does without padding.
            narrowed = narrowed * mask[..., None]
        return (self.tag(self.around(narrowed.mT).mT),)

    def torch_model(self) -> TorchModel:
        generator = np.random.default_rng(0)
        samples: list[dict[str, NDArray[Any]]] = [
            {
                "tokens": generator.standard_normal((*mask.shape, self.width), np.float32),
                "attention_mask": mask > 0,
            }
            for mask in MASKS
        ]
        return TorchModel(module=copy.deepcopy(self), samples=samples, outputs=["logits"])


def train_boundaries(
    graphs: Sequence[ArgumentGraph], encoded: Sequence[Tokens], epochs: int, seed: int
) -> BoundaryTagger:
    torch.manual_seed(seed)
    network, shuffler = BoundaryTagger(encoded[0].vectors.shape[1]), random.Random(seed)
    examples = [
        (torch.from_numpy(tokens.vectors)[None], torch.from_numpy(tags_of(graph, tokens.offsets)))
        for graph, tokens in zip(graphs, encoded, strict=True)
    ]
    order = [example for _ in range(epochs) for example in shuffler.sample(examples, len(examples))]
    batches = in_groups(order, _COMMENTS_A_STEP)

    def loss(batch: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        logits = torch.cat([network(states)[0][0] for states, _ in batch])
        return nn.functional.cross_entropy(logits, torch.cat([tags for _, tags in batch]))

    optimiser = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.1)
    schedule = LinearLR(optimiser, 1.0, 0.0, len(batches))
    train_steps(network, progress(batches, "Learning boundaries"), loss, schedule)
    # Rounded now, so that the saved model predicts what this one does.
    return network.half().float().eval()
