"""`plba_joint`: one fine-tuned encoder under several heads, whose probabilities are averaged."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import cast

import torch
from torch import Tensor, nn

from harness import ArgumentGraph, TorchModel, progress
from harness_plugins.structure.learning.backbone import Backbone, Upper, frozen_states
from harness_plugins.structure.learning.examples import Example, Inputs, collate, padded
from harness_plugins.structure.learning.exporting import ExportableNetwork, mean_vote, only_comment
from harness_plugins.structure.learning.learners import GradientLearner, Learner, warm_up_and_decay
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.methods.fast import FastNetwork, head_optimiser
from harness_plugins.structure.methods.head import (
    HEAD_INPUTS,
    Head,
    HeadParser,
    proposition_vectors,
    surface_inputs,
)
from harness_plugins.structure.settings import Fast, Joint


class JointNetwork(ExportableNetwork):
    """Every second head reads the frozen states below the tuned layers.

    Fine-tuning helps types but overfits the few links, so the two kinds of head correct each other's errors.
    """

    head_inputs = ("ranges", *HEAD_INPUTS)

    def __init__(self, encoder: Upper, heads: Sequence[Head]) -> None:
        super().__init__()
        self.encoder = encoder
        self.heads = nn.ModuleList(heads)
        self._heads = heads

    def loss(self, batch: Sequence[Example]) -> Tensor:
        heads = self.heads_with_vectors([example.inputs for example in batch])
        with torch.autocast(batch[0].types.device.type, enabled=False):
            return torch.stack([head.loss(vectors, batch) for head, vectors in heads]).mean()

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        return only_comment(self.probabilities(self._states([inputs]), collate([inputs], self.head_inputs)))

    def probabilities(self, states: Sequence[Tensor], inputs: Inputs) -> dict[str, Tensor]:
        heads = self._with_vectors(states, inputs["ranges"])
        return mean_vote([head.forward(vectors, inputs).probabilities() for head, vectors in heads])

    def heads_with_vectors(self, batch: Sequence[Inputs]) -> list[tuple[Head, Tensor]]:
        """Each head with the proposition vectors that it reads."""
        return self._with_vectors(self._states(batch), padded([inputs["ranges"] for inputs in batch]))

    def _states(self, batch: Sequence[Inputs]) -> list[Tensor]:
        return [states for states in (self.encoder(batch), frozen_states(batch)) if states is not None]

    def _with_vectors(self, layers: Sequence[Tensor], ranges: Tensor) -> list[tuple[Head, Tensor]]:
        vectors = [proposition_vectors(states, ranges).float() for states in layers]
        return list(zip(self._heads, cycle(vectors)))


@dataclass
class _HeadsFirst(GradientLearner):
    """Trains the heads alone before the first epoch. Untrained, they would spoil the encoder for links."""

    network: JointNetwork
    head_epochs: int = 0

    def run_epoch(self, examples: Sequence[Example], epoch: int, shuffler: random.Random) -> float:
        if epoch == 0 and self.head_epochs:
            self._train_heads(examples, shuffler)
        return super().run_epoch(examples, epoch, shuffler)

    def _train_heads(self, examples: Sequence[Example], shuffler: random.Random) -> None:
        self.network.eval()
        with torch.no_grad():
            by_comment = [
                self.network.heads_with_vectors([example.inputs])
                for example in progress(examples, "Encoding")
            ]
        fast, hardware = Fast(), replace(self.hardware, bfloat16=False)
        for of_one_head in zip(*by_comment, strict=True):
            alone = FastNetwork(of_one_head[0][0])
            encoded = [
                replace(example, inputs=example.inputs | {"vectors": vectors[0]})
                for example, (_, vectors) in zip(examples, of_one_head, strict=True)
            ]
            learner = GradientLearner(
                alone, head_optimiser(alone, fast), hardware, fast.batch, clip=self.clip
            )
            for epoch in range(self.head_epochs):
                learner.run_epoch(encoded, epoch, shuffler)


class JointParser(HeadParser[Joint]):
    def prepare(self) -> None:
        self._backbone = Backbone(self, self.settings.encoder_model, self.settings.tuned_layers)

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        return [
            inputs | surface_inputs(g)
            for g, inputs in zip(graphs, self._backbone.inputs(graphs), strict=True)
        ]

    def network(self) -> Network:
        heads = [
            Head(2 * self._backbone.width, self.labels, self.settings) for _ in range(self.settings.heads)
        ]
        return JointNetwork(self._backbone.upper(), heads)

    def encoder_model(self) -> tuple[TorchModel, list[list[int]]]:
        tuned = [cast(JointNetwork, network).encoder for network in self._networks]
        frozen = [] if self.settings.tuned_layers is None else [len(tuned)]
        model = self._backbone.torch_model([*tuned, *(None for _ in frozen)])
        return model, [[number, *frozen] for number in range(len(tuned))]

    def learner(self, network: Network, examples: int) -> Learner:
        assert isinstance(network, JointNetwork)
        settings = self.settings
        groups = [
            {"params": network.encoder.parameters(), "lr": settings.encoder_rate},
            {"params": network.heads.parameters(), "lr": settings.rate},
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=0.1, fused=True)
        decay = warm_up_and_decay(settings.epochs)
        return _HeadsFirst(
            network, optimiser, self.hardware, settings.batch, decay, 5, head_epochs=settings.head_epochs
        )
