"""`rnn_basic` (Niculae et al. 2017): the factor graph, scored by an LSTM over the whole comment."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from harness import ArgumentGraph
from harness_plugins.structure.learning.examples import Inputs, Labels
from harness_plugins.structure.learning.layers import Biaffine, dense, span_means
from harness_plugins.structure.learning.learners import GradientLearner, Learner
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.sources import UNKNOWN, word_inputs
from harness_plugins.structure.methods.factor_graph import FactorGraph, FactorGraphParser
from harness_plugins.structure.settings import Rnn

_WIDTH, _RANK = 128, 16


class _Triples(nn.Module):
    """A low-rank trilinear form over three roles."""

    def __init__(self) -> None:
        super().__init__()
        self.roles = nn.ModuleList(
            nn.Sequential(dense(_WIDTH, _WIDTH), nn.Linear(_WIDTH, _RANK)) for _ in range(3)
        )

    def forward(self, propositions: Tensor) -> Tensor:
        return torch.einsum("br,ar,cr->bac", *(role(propositions) for role in self.roles))


class RnnNetwork(FactorGraph):
    def __init__(self, words: int, width: int, labels: Labels, settings: Rnn) -> None:
        # The weighted hinge is exact only where each link is decided by itself.
        super().__init__(settings.variant, labels, settings.link_weight if settings.variant == "basic" else 1)
        # Added to the static vectors, which is the same as training them from that start.
        self.changes = nn.Embedding(1 + words, width)
        nn.init.zeros_(self.changes.weight)
        self.recurrent = nn.LSTM(width, _WIDTH // 2, num_layers=2, bidirectional=True)
        hidden = [dense(_WIDTH, _WIDTH, settings.dropout) for _ in range(2)]
        self.types = nn.Sequential(*hidden, nn.Linear(_WIDTH, len(labels.types)))
        self.source, self.target, self.links = (
            dense(_WIDTH, _WIDTH),
            dense(_WIDTH, _WIDTH),
            Biaffine(_WIDTH, 1),
        )
        nn.init.eye_(self.links.weight[0, :-1, :-1])
        kinds = () if settings.variant == "basic" else ("coparents", "siblings")
        self.triples = nn.ModuleDict({kind: _Triples() for kind in kinds})

    def factors(self, inputs: Inputs, second_order: bool) -> dict[str, Tensor]:
        words = inputs["words"]
        embedded = inputs["vectors"] * (words != UNKNOWN)[:, None] + self.changes(words)
        propositions = span_means(self.recurrent(embedded)[0], inputs["ranges"])
        links = self.links(self.source(propositions), self.target(propositions)).squeeze(-1)
        triples = {kind: form(propositions) for kind, form in self.triples.items() if second_order}
        return {"types": self.types(propositions), "links": links, **triples}


class RnnParser(FactorGraphParser[Rnn]):
    def learn_vocabulary(self, graphs: Sequence[ArgumentGraph]) -> dict[str, Any]:
        return self._vectors.vocabulary(graphs, "words")

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        encoded = zip(graphs, self._vectors.encode(graphs), strict=True)
        return [word_inputs(graph, words, self.vocabulary) for graph, words in encoded]

    def network(self) -> Network:
        return RnnNetwork(len(self.vocabulary["words"]), self._vectors.width, self.labels, self.settings)

    def learner(self, network: Network, examples: int) -> Learner:
        optimiser = torch.optim.Adam(network.parameters(), self.settings.rate, fused=True)
        # The paper's toolkit, DyNet, clips at 5 by default.
        return GradientLearner(network, optimiser, self.hardware, self.settings.batch, clip=5)
