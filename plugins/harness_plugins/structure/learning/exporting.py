"""What a parser on a transformer needs to be exported: an encoder's graph, and one for all its heads."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import Blueprint, TorchModel, UsageError, trained_on
from harness.parsing import PAIR_FEATURES, PROPOSITION_FEATURES, Surface
from harness_plugins.encoders.samples import output_width
from harness_plugins.structure.learning.examples import Inputs
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.parser import Parser, S

_VARYING_AXES = {"ranges": [0], "surface": [0], "pair_surface": [0, 1]}


class ExportableNetwork(Network):
    @abstractmethod
    def scores_from(self, states: Sequence[Tensor], inputs: Inputs) -> dict[str, Tensor]:
        """As `scores`, given the states (1, tokens, width) that it reads."""


class ExportableParser(Parser[S]):
    @abstractmethod
    def encoder_model(self) -> tuple[TorchModel, list[list[int]]]:
        """The encoder, and for each network, which of its outputs that one reads."""

    def blueprint(self) -> Blueprint:
        if not self._networks:
            name = self.settings.name
            raise UsageError(
                f"{name} must be trained before it is exported. "
                f"Run `harness train {name} --out DIR`, and export that folder."
            )
        encoder, reads = self.encoder_model()
        heads, width = _Vote(copy.deepcopy(self._networks).cpu(), reads).eval(), output_width(encoder)
        samples = [_sample(encoder.outputs, width, count) for count in (5, 1, 2, 23)]
        with torch.no_grad():
            outputs = ["types", "links", "labels"][: len(heads(*map(torch.from_numpy, samples[0].values())))]
        axes = {name: [1] for name in encoder.outputs} | _VARYING_AXES
        return Blueprint(
            runner="parser",
            models={"encoder": encoder},
            heads={"head": TorchModel(module=heads, samples=samples, outputs=outputs, varying_axes=axes)},
            settings={
                "types": self.labels.types,
                "link_types": self.labels.link_types,
                "order": self.rules.order,
                "threshold": self.tuned["threshold"],
                "stop_words": sorted(Surface.stop_words()),
            },
            trained_on=trained_on(self._folder) if self._folder else (),
        )


class _Vote(nn.Module):
    """The mean of the networks' probabilities, for one comment."""

    def __init__(self, networks: Any, reads: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.networks, self.reads = networks, reads
        # The encoder's graph has them.
        for network in networks:
            for name in [name for name, _ in network.named_children() if name.endswith("encoder")]:
                delattr(network, name)

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        inputs = dict(zip(_VARYING_AXES, given[-len(_VARYING_AXES) :], strict=True))
        votes = [
            network.scores_from([given[index] for index in own], inputs)
            for network, own in zip(self.networks, self.reads, strict=True)
        ]
        return tuple(torch.stack([each[name] for each in votes]).mean(0) for name in votes[0])


def _sample(states: Sequence[str], width: int, count: int) -> dict[str, NDArray[Any]]:
    generator = np.random.default_rng(count)
    edges = 1 + 7 * np.arange(count + 1)
    return {
        **{name: generator.standard_normal((1, edges[-1] + 1, width), dtype=np.float32) for name in states},
        "ranges": np.stack([edges[:-1], edges[1:]], axis=1),
        "surface": generator.random((count, PROPOSITION_FEATURES), dtype=np.float32),
        "pair_surface": generator.random((count, count, PAIR_FEATURES), dtype=np.float32),
    }
