"""`plba_fast`: an ensemble of small heads on a frozen encoder."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor

from harness import ArgumentGraph, Blueprint, TorchModel
from harness_plugins.structure.learning.examples import Example, Inputs, field, token_ranges
from harness_plugins.structure.learning.exporting import ExportableNetwork
from harness_plugins.structure.learning.learners import GradientLearner, Learner, rise_and_fall
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.sources import FrozenStates
from harness_plugins.structure.methods.head import Head, HeadParser, proposition_vectors, surface_inputs
from harness_plugins.structure.systems import Fast

# Higher layers are no better at types or links.
_DEPTH = 2 / 3


class FastNetwork(ExportableNetwork):
    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head

    def loss(self, batch: Sequence[Example]) -> Tensor:
        return self.head.loss(field([each.inputs for each in batch], "vectors"), batch)

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        return self.head.forward(inputs["vectors"][None], [inputs]).probabilities()

    def scores_from(self, states: Sequence[Tensor], inputs: Inputs) -> dict[str, Tensor]:
        return self.scores(inputs | {"vectors": proposition_vectors(states[0], inputs["ranges"][None])[0]})


def head_optimiser(network: Network, settings: Fast) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), settings.rate, weight_decay=0.1, fused=True)


class FastParser(HeadParser[Fast]):
    stored_as = torch.float16

    def prepare(self) -> None:
        self._states = FrozenStates(self, self.settings.encoder_model, [_DEPTH])

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        all_inputs = []
        for graph, tokens in zip(graphs, self._states.encode(graphs), strict=True):
            states, ranges = torch.from_numpy(tokens.vectors), token_ranges(graph, tokens.offsets)
            all_inputs.append(
                {"vectors": proposition_vectors(states[None], ranges[None])[0], **surface_inputs(graph)}
            )
        return all_inputs

    def network(self) -> Network:
        return FastNetwork(Head(2 * self._states.width, self.labels, self.settings))

    def blueprint(self) -> Blueprint:
        if self._folder is None and self.settings == Fast():
            shipped: Any = self.context.structure_predictor(Fast.name, "shipped")
            return cast(Blueprint, shipped.blueprint())
        return super().blueprint()

    def encoder_model(self) -> tuple[TorchModel, list[list[int]]]:
        return self._states.torch_model(), [[0] for _ in self._networks]

    def learner(self, network: Network, examples: int) -> Learner:
        settings = self.settings
        optimiser = head_optimiser(network, settings)
        return GradientLearner(
            network, optimiser, self.hardware, settings.batch, rise_and_fall(settings.epochs), 5
        )
