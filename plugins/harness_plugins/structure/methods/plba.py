"""`plba` (Chen 2021): one fine-tuned BERT for types, and another for links."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from harness import ArgumentGraph, TorchModel
from harness_plugins.structure.learning.backbone import Backbone
from harness_plugins.structure.learning.examples import Example, Inputs, padded
from harness_plugins.structure.learning.exporting import ExportableNetwork, ExportableParser, only_comment
from harness_plugins.structure.learning.layers import Biaffine, dense, span_means
from harness_plugins.structure.learning.learners import GradientLearner, Learner
from harness_plugins.structure.learning.network import Logits, Network, pair_mask
from harness_plugins.structure.settings import Plba

_WIDTH = 700


class PlbaNetwork(ExportableNetwork):
    """The two halves share no weight, so under Adam each learns as it would alone."""

    head_inputs = ("ranges",)

    def __init__(self, backbone: Backbone, types: int, settings: Plba) -> None:
        super().__init__()
        self.link_weight = settings.link_weight
        self.type_encoder, self.link_encoder = backbone.upper(), backbone.upper()
        self.types = nn.Sequential(dense(backbone.width, _WIDTH, settings.dropout), nn.Linear(_WIDTH, types))
        self.role = dense(backbone.width, _WIDTH, settings.dropout)
        self.links = Biaffine(_WIDTH, 2, target_bias=False)

    def forward(self, batch: Sequence[Inputs]) -> Logits:
        ranges = padded([inputs["ranges"] for inputs in batch])
        links = self._links(self.link_encoder(batch), ranges)
        return Logits(self.types(span_means(self.type_encoder(batch), ranges)), links)

    def probabilities(self, states: Sequence[Tensor], inputs: Inputs) -> dict[str, Tensor]:
        types = self.types(span_means(states[0], inputs["ranges"]))
        return Logits(types, self._links(states[1], inputs["ranges"])).probabilities()

    def _links(self, states: Tensor, ranges: Tensor) -> Tensor:
        roles = self.role(span_means(states, ranges))
        scores: Tensor = self.links(roles, roles).float()
        return scores[..., 1] - scores[..., 0]

    def loss(self, batch: Sequence[Example]) -> Tensor:
        types, links, _ = self.forward([example.inputs for example in batch]).losses(batch)
        weights = torch.where(
            padded([example.links for example in batch])[pair_mask(batch)] > 0, self.link_weight, 1.0
        )
        # Summed. Batches are of like length, so a mean would favour short comments and their dense links.
        return (types.sum() + (weights * links).sum()) / len(batch)

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        return only_comment(self.forward([inputs]).probabilities())


class PlbaParser(ExportableParser[Plba]):
    def prepare(self) -> None:
        self._backbone = Backbone(self, self.settings.encoder_model, self.settings.tuned_layers)

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        return self._backbone.inputs(graphs)

    def network(self) -> Network:
        return PlbaNetwork(self._backbone, len(self.labels.types), self.settings)

    def encoder_model(self) -> tuple[TorchModel, list[list[int]]]:
        network = cast(PlbaNetwork, self._networks[0])
        return self._backbone.torch_model([network.type_encoder, network.link_encoder]), [[0, 1]]

    def learner(self, network: Network, examples: int) -> Learner:
        optimiser = torch.optim.AdamW(network.parameters(), self.settings.rate, fused=True)
        return GradientLearner(network, optimiser, self.hardware, self.settings.batch)
