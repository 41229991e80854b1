"""`tsp_plba` (Morio et al. 2020): a shared word encoder, then a branch for types and one for links."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from harness import ArgumentGraph, Tokens
from harness_plugins.structure.learning.examples import Example, Inputs, Labels, field, present, token_ranges
from harness_plugins.structure.learning.layers import Biaffine, dense, within
from harness_plugins.structure.learning.learners import GradientLearner, Learner
from harness_plugins.structure.learning.network import Logits, Network
from harness_plugins.structure.learning.parser import Parser
from harness_plugins.structure.learning.sources import (
    FrozenStates,
    WordVectors,
    indices,
    shared_words,
    words_of,
)
from harness_plugins.structure.systems import Tsp
from harness_plugins.tuning.recurrent import BiLstm, rows

_DEPTHS = (0.75, 1.0)
_EMBEDDING = 100
_RECURRENT_DROPOUT = 0.33


class _Branch(nn.Module):
    """A task's own attention within each proposition, and its own LSTM over the propositions."""

    def __init__(self, width: int, units: int, layers: int) -> None:
        super().__init__()
        self.attention = nn.Sequential(nn.Linear(width, 100), nn.Tanh(), nn.Linear(100, 1))
        self.recurrent = BiLstm(2 * width + 1, units, layers, _RECURRENT_DROPOUT)

    def forward(self, states: Tensor, ranges: Tensor, real: Tensor) -> Tensor:
        scores = self.attention(states).transpose(1, 2).masked_fill(~within(ranges, states.shape[1]), -1e4)
        last = rows(states, (ranges[..., 1] - 1).clamp(min=0))
        lengths = ranges.diff(dim=-1).log1p()
        return self.recurrent.forward(torch.cat([last, scores.softmax(-1) @ states, lengths], dim=-1), real)


class TspNetwork(Network):
    def __init__(self, vocabulary: dict[str, Any], widths: int, labels: Labels, settings: Tsp) -> None:
        super().__init__()
        dropout, word_units = settings.dropout, settings.units
        # At 400 units, these are 300 and 700.
        units, role_units = max(3 * word_units // 4, 1), 7 * word_units // 4
        self.words = nn.Embedding(1 + len(vocabulary["words"]), _EMBEDDING)
        self.shapes = nn.Embedding(1 + len(vocabulary["shapes"]), _EMBEDDING)
        for table in (self.words, self.shapes):
            nn.init.normal_(table.weight, std=0.1)
        self.mix = nn.Parameter(torch.zeros(len(_DEPTHS)))
        self.shared = BiLstm(2 * _EMBEDDING + widths, word_units, dropout=dropout)
        self.dropout = nn.Dropout(0.25)
        self.type_branch, self.link_branch = (_Branch(2 * word_units, units, layers) for layers in (2, 3))
        self.roles = nn.ModuleList(dense(2 * units, role_units, dropout, 0.1) for _ in range(4))
        self.types = nn.Sequential(
            dense(2 * units, role_units, dropout, 0.1), nn.Linear(role_units, len(labels.types))
        )
        self.links, self.labels = Biaffine(role_units, 1), Biaffine(role_units, len(labels.link_types))

    def forward(self, batch: Sequence[Inputs]) -> Logits:
        contextual = (field(batch, "states") * self.mix.softmax(0)[:, None]).sum(dim=2)
        embedded = [self.words(field(batch, "words")), self.shapes(field(batch, "shapes"))]
        words = torch.cat([*embedded, field(batch, "vectors"), contextual], dim=-1)
        states = self.dropout(self.shared(words, present(batch, "words")))
        ranges, real = field(batch, "ranges"), present(batch, "ranges")
        for_links = self.link_branch(states, ranges, real)
        roles = [role(for_links) for role in self.roles]
        types = self.types(self.type_branch(states, ranges, real))
        return Logits(types, self.links(*roles[:2]).squeeze(-1), self.labels(*roles[2:]))

    def loss(self, batch: Sequence[Example]) -> Tensor:
        types, links, labels = self.forward([each.inputs for each in batch]).losses(batch)
        return (0.6 * links.sum() + 0.2 * labels.sum() + 0.2 * types.sum()) / len(batch)

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        return self.forward([inputs]).probabilities()


class TspParser(Parser[Tsp]):
    def prepare(self) -> None:
        self._vectors = WordVectors(self, self.settings.vectors)
        self._states = FrozenStates(self, self.settings.encoder_model, _DEPTHS)

    def learn_vocabulary(self, graphs: Sequence[ArgumentGraph]) -> dict[str, Any]:
        comments = [words_of(*each) for each in zip(graphs, self._vectors.encode(graphs), strict=True)]
        return {
            "words": shared_words(map(str.lower, words) for words in comments),
            "shapes": shared_words(map(_shape, words) for words in comments),
        }

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        encoded = zip(graphs, self._vectors.encode(graphs), self._states.encode(graphs), strict=True)
        return [
            {
                "words": indices(map(str.lower, words_of(graph, words)), self.vocabulary["words"]),
                "shapes": indices(map(_shape, words_of(graph, words)), self.vocabulary["shapes"]),
                "vectors": torch.from_numpy(words.vectors),
                "states": _by_word(words, pieces).unflatten(1, (len(_DEPTHS), -1)),
                "ranges": token_ranges(graph, words.offsets),
            }
            for graph, words, pieces in encoded
        ]

    def network(self) -> Network:
        widths = self._vectors.width + self._states.width
        return TspNetwork(self.vocabulary, widths, self.labels, self.settings)

    def learner(self, network: Network, examples: int) -> Learner:
        optimiser = torch.optim.AdamW(network.parameters(), self.settings.rate, fused=True)
        return GradientLearner(network, optimiser, self.hardware, self.settings.batch, clip=5)


def _shape(word: str) -> str:
    """Case, digits and the last two letters, in place of a part of speech."""
    return ("X" if word[:1].isupper() else "x") + re.sub(r"\d", "0", word.lower()[-2:])


def _by_word(words: Tokens, pieces: Tokens) -> Tensor:
    """Each word's state: the mean over the pieces that overlap it."""
    (starts, ends), (piece_starts, piece_ends) = words.offsets.T, pieces.offsets.T
    overlap = torch.from_numpy(
        np.asarray((piece_starts < ends[:, None]) & (starts[:, None] < piece_ends))
    ).float()
    return (overlap / overlap.sum(dim=1, keepdim=True).clamp(min=1)) @ torch.from_numpy(pieces.vectors)
