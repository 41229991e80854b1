"""`plba_joint`: one fine-tuned encoder under several heads, whose probabilities are averaged."""

from collections.abc import Sequence
from itertools import cycle

import torch
from torch import Tensor, nn

from harness import ArgumentGraph
from harness_plugins.structure.learning.backbone import Backbone, Upper, frozen_states
from harness_plugins.structure.learning.examples import Example, Inputs, field
from harness_plugins.structure.learning.learners import GradientLearner, Learner, rise_and_fall
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.methods.head import Head, HeadParser, proposition_vectors, surface_inputs
from harness_plugins.structure.systems import Joint


class JointNetwork(Network):
    """Every second head reads the frozen states below the tuned layers.

    Fine-tuning helps types but overfits the few links, so the two kinds of head mend each other's errors.
    """

    def __init__(self, encoder: Upper, heads: Sequence[Head]) -> None:
        super().__init__()
        self.encoder = encoder
        self.heads = nn.ModuleList(heads)
        self._heads = heads

    def loss(self, batch: Sequence[Example]) -> Tensor:
        readings = self._readings([each.inputs for each in batch])
        with torch.autocast(batch[0].types.device.type, enabled=False):
            return torch.stack([head.loss(vectors, batch) for head, vectors in readings]).mean()

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        readings = self._readings([inputs])
        with torch.autocast(inputs["ranges"].device.type, enabled=False):
            votes = [head.forward(vectors, [inputs]).probabilities() for head, vectors in readings]
        return {name: torch.stack([each[name] for each in votes]).mean(0) for name in votes[0]}

    def _readings(self, batch: Sequence[Inputs]) -> list[tuple[Head, Tensor]]:
        """Each head with the proposition vectors that it reads."""
        layers = [each for each in (self.encoder(batch), frozen_states(batch)) if each is not None]
        vectors = [proposition_vectors(states, field(batch, "ranges")).float() for states in layers]
        return list(zip(self._heads, cycle(vectors)))


class JointParser(HeadParser[Joint]):
    def prepare(self) -> None:
        self._backbone = Backbone(self, self.settings.encoder_model, self.settings.tuned_layers)

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        return [
            each | surface_inputs(g) for g, each in zip(graphs, self._backbone.inputs(graphs), strict=True)
        ]

    def network(self) -> Network:
        heads = [
            Head(2 * self._backbone.width, self.labels, self.settings) for _ in range(self.settings.heads)
        ]
        return JointNetwork(self._backbone.upper(), heads)

    def learner(self, network: Network, examples: int) -> Learner:
        settings = self.settings
        groups = [
            {"params": network.get_submodule("encoder").parameters(), "lr": settings.encoder_rate},
            {"params": network.get_submodule("heads").parameters(), "lr": settings.rate},
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=0.1, fused=True)
        return GradientLearner(
            network, optimiser, self.hardware, settings.batch, rise_and_fall(settings.epochs), 5
        )
