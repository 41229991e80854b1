"""`plba_fast`: an ensemble of small heads on an encoder that is frozen, perhaps once it has been adapted."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from harness import ArgumentGraph, Blueprint, TorchModel
from harness_plugins.structure.learning.examples import Example, Inputs, collate, padded, token_ranges
from harness_plugins.structure.learning.exporting import ExportableNetwork, only_comment
from harness_plugins.structure.learning.learners import GradientLearner, Learner, warm_up_and_decay
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.saved import ADAPTERS, BOUNDARIES, ParserConfig
from harness_plugins.structure.learning.sources import FrozenStates
from harness_plugins.structure.learning.variations import variations
from harness_plugins.structure.methods.adapted import AdaptedStates
from harness_plugins.structure.methods.boundaries import BoundaryTagger, train_boundaries
from harness_plugins.structure.methods.head import (
    HEAD_INPUTS,
    Head,
    HeadParser,
    proposition_vectors,
    surface_inputs,
)
from harness_plugins.structure.settings import Fast

# Higher layers are no better at types or links.
_DEPTH = 2 / 3


class FastNetwork(ExportableNetwork):
    """The encoder is frozen, so in training the propositions' vectors are worked out once, as inputs."""

    head_inputs = ("ranges", *HEAD_INPUTS)

    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head

    def loss(self, batch: Sequence[Example]) -> Tensor:
        return self.head.loss(padded([example.inputs["vectors"] for example in batch]), batch)

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        logits = self.head.forward(inputs["vectors"][None], collate([inputs], HEAD_INPUTS))
        return only_comment(logits.probabilities())

    def probabilities(self, states: Sequence[Tensor], inputs: Inputs) -> dict[str, Tensor]:
        return self.head.forward(proposition_vectors(states[0], inputs["ranges"]), inputs).probabilities()


def head_optimiser(network: Network, settings: Fast) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), settings.rate, weight_decay=0.1, fused=True)


class FastParser(HeadParser[Fast]):
    stored_as = torch.float16

    def prepare(self) -> None:
        self._adapted = AdaptedStates(self) if self.settings.adapter_epochs else None
        self._states = self._adapted or FrozenStates(self, self.settings.encoder_model, [_DEPTH])
        self._boundaries: BoundaryTagger | None = None

    def variations(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        return variations(graphs, self.context.seed) if self.settings.variations else []

    def adapt(self, graphs: Sequence[ArgumentGraph], checkpoints: Path) -> None:
        if self._adapted:
            self._adapted.fit(graphs, checkpoints)
            self.notes["adapters"] = "They learnt the types of the held-out folds, but none of the links."

    def fit_boundaries(self, graphs: Sequence[ArgumentGraph]) -> None:
        graphs = [graph for graph in graphs if graph.propositions]
        graphs += self.variations(graphs)
        # Adapted states already show the training comments' boundaries, so a tagger soon overfits on them.
        epochs = 3 if self._adapted else 8
        self._boundaries = train_boundaries(graphs, self._states.encode(graphs), epochs, self.context.seed)
        # The weights are no longer those of any folder.
        self._revision = None
        self._forget_runner()

    def save(self, folder: Path) -> None:
        super().save(folder)
        if self._adapted:
            (folder / ADAPTERS).write_bytes(self._adapted.adapters)
        if self._boundaries is not None:
            weights = {name: weight.half() for name, weight in self._boundaries.state_dict().items()}
            save_file(weights, folder / BOUNDARIES)

    def restore(self, config: ParserConfig, folder: Path) -> None:
        super().restore(config, folder)
        if self._adapted:
            self._adapted.adapters = (folder / ADAPTERS).read_bytes()
        if (folder / BOUNDARIES).is_file():
            self._boundaries = BoundaryTagger.from_weights(load_file(folder / BOUNDARIES))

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
        if not self.is_trained and self.settings == Fast():
            shipped: Any = self.context.structure_predictor(Fast.name, "shipped")
            return cast(Blueprint, shipped.blueprint())
        plan = super().blueprint()
        more = {} if self._boundaries is None else {"boundaries": self._boundaries.torch_model()}
        return replace(plan, heads={**plan.heads, **more})

    def encoder_model(self) -> tuple[TorchModel, list[list[int]]]:
        return self._states.torch_model(), [[0] for _ in self._networks]

    def learner(self, network: Network, examples: int) -> Learner:
        settings, hardware = self.settings, replace(self.hardware, bfloat16=False)
        optimiser = head_optimiser(network, settings)
        return GradientLearner(
            network, optimiser, hardware, settings.batch, warm_up_and_decay(settings.epochs), 5
        )
