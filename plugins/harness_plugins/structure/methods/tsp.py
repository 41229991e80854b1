"""`tsp_plba` (Morio et al. 2020): a shared word encoder, then a branch for types and one for links."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import ArgumentGraph, Blueprint, TorchModel
from harness.parsing import Words, sentences
from harness_plugins.structure.learning.examples import Example, Inputs, Labels, collate
from harness_plugins.structure.learning.exporting import ExportableNetwork, ExportableParser, only_comment
from harness_plugins.structure.learning.layers import Biaffine, dense, span_means, within
from harness_plugins.structure.learning.learners import GradientLearner, Learner
from harness_plugins.structure.learning.network import Logits, Network
from harness_plugins.structure.learning.parser import Parser
from harness_plugins.structure.learning.sources import FrozenStates, WordVectors, word_inputs
from harness_plugins.structure.settings import Tsp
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

    def forward(self, states: Tensor, ranges: Tensor, mask: Tensor) -> Tensor:
        scores = self.attention(states).transpose(1, 2).masked_fill(~within(ranges, states.shape[1]), -1e4)
        last = rows(states, (ranges[..., 1] - 1).clamp(min=0))
        lengths = ranges.diff(dim=-1).float().log1p()
        return self.recurrent.forward(torch.cat([last, scores.softmax(-1) @ states, lengths], dim=-1), mask)


class TspNetwork(ExportableNetwork):
    head_inputs = ("ranges", "proposition_mask", "words", "shapes", "vectors", "word_mask", "pieces")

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

    def forward(self, layers: Tensor, inputs: Inputs) -> Logits:
        """`layers` is (comments, words, layers, width): the mean states of each word's pieces."""
        contextual = (layers * self.mix.softmax(0)[:, None]).sum(dim=2)
        embedded = [self.words(inputs["words"]), self.shapes(inputs["shapes"])]
        words = torch.cat([*embedded, inputs["vectors"], contextual], dim=-1)
        states = self.dropout(self.shared(words, inputs["word_mask"]))
        ranges, mask = inputs["ranges"], inputs["proposition_mask"]
        for_links = self.link_branch(states, ranges, mask)
        roles = [role(for_links) for role in self.roles]
        types = self.types(self.type_branch(states, ranges, mask))
        return Logits(types, self.links(*roles[:2]).squeeze(-1), self.labels(*roles[2:]))

    def loss(self, batch: Sequence[Example]) -> Tensor:
        types, links, labels = self._logits([example.inputs for example in batch]).losses(batch)
        return (0.6 * links.sum() + 0.2 * labels.sum() + 0.2 * types.sum()) / len(batch)

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        return only_comment(self._logits([inputs]).probabilities())

    def probabilities(self, states: Sequence[Tensor], inputs: Inputs) -> dict[str, Tensor]:
        layers = torch.stack([span_means(layer, inputs["pieces"]) for layer in states], dim=2)
        return self.forward(layers, inputs).probabilities()

    def _logits(self, batch: Sequence[Inputs]) -> Logits:
        inputs = collate(batch, batch[0])
        return self.forward(inputs["layers"], inputs)


class TspParser(ExportableParser[Tsp]):
    def prepare(self) -> None:
        self._vectors = WordVectors(self, self.settings.vectors)
        self._states = FrozenStates(self, self.settings.encoder_model, _DEPTHS)

    def learn_vocabulary(self, graphs: Sequence[ArgumentGraph]) -> dict[str, Any]:
        return self._vectors.vocabulary(graphs, "words", "shapes")

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        all_inputs = []
        encoded = zip(graphs, self._vectors.encode(graphs), self._states.encode(graphs), strict=True)
        for graph, words, tokens in encoded:
            pieces = torch.from_numpy(Words(graph.text, words.offsets).pieces(tokens.offsets))
            layers = span_means(torch.from_numpy(tokens.vectors), pieces).unflatten(1, (len(_DEPTHS), -1))
            own = {"layers": layers, "word_mask": torch.ones(len(pieces), dtype=torch.bool)}
            all_inputs.append(word_inputs(graph, words, self.vocabulary) | own)
        return all_inputs

    def predict(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        if self._vectors.encoder.fits_a_graph:
            return super().predict(graphs)
        return Parser.predict(self, graphs)

    def parse(self, texts: Sequence[str]) -> list[ArgumentGraph]:
        return self.predict([sentences(text) for text in texts])

    def blueprint(self) -> Blueprint:
        plan = super().blueprint()
        return replace(plan, heads={**plan.heads, "word_vectors": self._vectors.encoder.word_table()})

    def encoder_model(self) -> tuple[TorchModel, list[list[int]]]:
        return self._states.torch_model(), [list(range(len(_DEPTHS)))]

    def sample_inputs(self, tokens: int, generator: np.random.Generator) -> dict[str, NDArray[Any]]:
        # One word fewer than there are tokens, so that the export does not take the two for one axis.
        count = tokens - 1
        return {
            **{
                kind: generator.integers(1 + len(table), size=count)
                for kind, table in self.vocabulary.items()
            },
            "vectors": generator.standard_normal((count, self._vectors.width), dtype=np.float32),
            "word_mask": np.ones(count, dtype=bool),
            "pieces": np.arange(count)[:, None] + [0, 2],
        }

    def network(self) -> Network:
        widths = self._vectors.width + self._states.width
        return TspNetwork(self.vocabulary, widths, self.labels, self.settings)

    def learner(self, network: Network, examples: int) -> Learner:
        optimiser = torch.optim.AdamW(network.parameters(), self.settings.rate, fused=True)
        return GradientLearner(network, optimiser, self.hardware, self.settings.batch, clip=5)
