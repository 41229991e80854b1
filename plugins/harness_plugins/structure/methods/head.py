"""The head of our two parsers: from a vector for each proposition to types, links and their labels."""

from collections.abc import Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from harness import ArgumentGraph
from harness.parsing import PAIR_FEATURES, PROPOSITION_FEATURES, Rules, Surface
from harness_plugins.structure.learning.examples import Example, Inputs, Labels, collate
from harness_plugins.structure.learning.exporting import ExportableParser
from harness_plugins.structure.learning.layers import Biaffine, dense, offsets_between, span_means
from harness_plugins.structure.learning.network import Logits
from harness_plugins.structure.learning.parser import THRESHOLDS
from harness_plugins.structure.settings import Ours
from harness_plugins.tuning.recurrent import BiLstm, rows

S = TypeVar("S", bound=Ours)

HEAD_INPUTS = ("proposition_mask", "surface", "pair_surface")

_WIDTH = 128
_ROLE = 64
_FAR = 8
_CHANNELS = 16


class _Neighbours(nn.Module):
    """Corrects each link's score by those beside it: adjacent propositions often support the same one."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Linear(_ROLE + 1, _CHANNELS)
        self.mix = nn.Conv2d(_CHANNELS, _CHANNELS, kernel_size=3, padding=1)
        self.correction = nn.Linear(_CHANNELS, 1)

    def forward(self, pairs: Tensor, links: Tensor, mask: Tensor) -> Tensor:
        """From pairs (comments, n, n, role), links (comments, n, n) and the mask (comments, n)."""
        is_pair = mask[:, :, None] & mask[:, None] & (offsets_between(mask.shape[1], mask.device) != 0)
        grid = self.narrow(torch.cat([pairs, 3 * links.sigmoid()[..., None]], dim=-1)) * is_pair[..., None]
        corrections: Tensor = self.correction(self.mix(grid.movedim(-1, 1)).relu().movedim(1, -1))
        return links + corrections.squeeze(-1)


class Head(nn.Module):
    type_weights: Tensor

    def __init__(self, width: int, labels: Labels, settings: Ours) -> None:
        super().__init__()
        self.settings = settings
        types, dropout = len(labels.types), settings.dropout
        self.narrow = nn.Sequential(
            nn.LayerNorm(width, elementwise_affine=False), nn.Dropout(dropout), nn.Linear(width, _WIDTH)
        )
        self.surface = nn.Linear(PROPOSITION_FEATURES, _WIDTH)
        self.recurrent = BiLstm(_WIDTH, _WIDTH // 2)
        self.dropout = nn.Dropout(dropout)
        self.types = nn.Linear(2 * _WIDTH, types)

        self.source, self.target = dense(2 * _WIDTH, _ROLE, dropout), dense(2 * _WIDTH, _ROLE, dropout)
        self.links = Biaffine(_ROLE, 1)
        self.labels = Biaffine(_ROLE, len(labels.link_types))
        self.type_pairs = nn.Parameter(torch.zeros(types, types))
        self.ends = nn.Linear(2 * _WIDTH, 2 * _ROLE)
        self.distance = nn.Embedding(2 * _FAR + 1, _ROLE)
        self.pair_surface = nn.Linear(PAIR_FEATURES, _ROLE)
        self.pair = nn.Linear(_ROLE, 1)
        nn.init.constant_(self.pair.bias, -3.0)
        self.neighbours = _Neighbours()
        self.register_buffer("type_weights", labels.type_weights, persistent=False)

    def forward(self, vectors: Tensor, inputs: Inputs) -> Logits:
        """From vectors (comments, n, width) and the padded `HEAD_INPUTS`."""
        use, mask = self.settings, inputs["proposition_mask"]
        own = self.narrow(vectors)
        if use.surface:
            own = own + 3 * self.surface(inputs["surface"])
        own = nn.functional.gelu(own)
        around = self.recurrent(self.dropout(own), mask) if use.recurrence else own
        states = self.dropout(torch.cat([own, around], dim=-1))
        types = self.types(states)

        sources, targets = self.source(states), self.target(states)
        as_source, as_target = self.ends(states).chunk(2, dim=-1)
        pairs = as_source[:, :, None] + as_target[:, None]
        if use.distance:
            pairs = pairs + self.distance(offsets_between(own.shape[1], own.device).clamp(-_FAR, _FAR) + _FAR)
        if use.surface:
            pairs = pairs + 3 * self.pair_surface(inputs["pair_surface"])
        links = (self.links(sources, targets) / _ROLE**0.5 + self.pair(pairs.relu())).squeeze(-1)
        if use.type_pairs:
            probabilities = types.softmax(-1)
            # Scaled, because Adam moves each of these few weights no faster than any other.
            links = links + 10 * probabilities @ self.type_pairs @ probabilities.transpose(1, 2)
        if use.neighbours:
            links = self.neighbours(pairs.relu(), links, mask)
        return Logits(types, links, self.labels(sources, targets) / _ROLE**0.5)

    def loss(self, vectors: Tensor, batch: Sequence[Example]) -> Tensor:
        inputs = collate([example.inputs for example in batch], HEAD_INPUTS)
        types, links, labels = self(vectors, inputs).losses(batch, self.type_weights)
        total: Tensor = types.sum() + links.sum() + 0.2 * labels.sum()
        return total / len(batch)


def proposition_vectors(states: Tensor, ranges: Tensor) -> Tensor:
    """From states (comments, tokens, width) to (comments, n, 2 * width): the mean and the first token."""
    return torch.cat([span_means(states, ranges), rows(states, ranges[..., 0])], dim=-1)


def surface_inputs(graph: ArgumentGraph) -> Inputs:
    surface = Surface.of(graph)
    return {
        "surface": torch.from_numpy(surface.propositions()),
        "pair_surface": torch.from_numpy(surface.pairs()),
    }


class HeadParser(ExportableParser[S]):
    ensemble = True

    @property
    def thresholds(self) -> Sequence[float]:
        """A tree has as many links whatever the threshold."""
        return (0.5,) if self.rules.order == "tree" else THRESHOLDS

    @property
    def rules(self) -> Rules:
        return Rules(self.labels.order if self.settings.transitivity else "acyclic")
