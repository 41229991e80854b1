"""Parsers on a transformer. Torch trains them, and they predict through the runner that their bundles use."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import ArgumentGraph, Blueprint, TorchModel, trained_on
from harness.parsing import PAIR_FEATURES, PROPOSITION_FEATURES, Surface
from harness_plugins.encoders.samples import output_width
from harness_plugins.structure.learning.examples import Inputs, collate
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.parser import Parser, S
from harness_plugins.tuning.trainable import untrained_export

# The numbers of propositions in the batches that a head is checked on. The first batch is traced.
_SAMPLE_BATCHES = ([5, 3], [1], [2], [23, 1, 8])


class ExportableNetwork(Network):
    head_inputs: ClassVar[Sequence[str]]
    """What it reads beside the encoder's states, by the names that the runner gives them."""

    @abstractmethod
    def probabilities(self, states: Sequence[Tensor], inputs: Inputs) -> dict[str, Tensor]:
        """As `scores`, for a padded batch with the encoder's states (comments, tokens, width)."""


class ExportableParser(Parser[S]):
    predicts_in_torch = False

    @abstractmethod
    def encoder_model(self) -> tuple[TorchModel, list[list[int]]]:
        """The encoder, and for each network, which of its outputs that one reads."""

    def sample_inputs(self, tokens: int, generator: np.random.Generator) -> dict[str, NDArray[Any]]:
        """Random values for any `head_inputs` that only this method has."""
        return {}

    def fit(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None:
        super().fit(train, dev)
        self._forget_runner()

    def predict(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        return list(self._runner.predict(graphs))

    def parse(self, texts: Sequence[str]) -> list[ArgumentGraph]:
        """From raw text."""
        return list(self._runner.parse(texts))

    def blueprint(self) -> Blueprint:
        if not self.is_trained:
            raise untrained_export(self.settings.name)
        encoder, reads = self.encoder_model()
        return Blueprint(
            runner="batch_parser",
            models={"encoder": encoder},
            heads={"head": self._head_model(encoder, reads)},
            settings={
                "types": self.labels.types,
                "link_types": self.labels.link_types,
                "order": self.rules.order,
                "threshold": self.tuned["threshold"],
                "link_type_by_ends": self.labels.link_type_by_ends,
                "stop_words": sorted(Surface.stop_words()),
                "vocabulary": self.vocabulary,
            },
            trained_on=trained_on(self._folder) if self._folder else (),
        )

    @cached_property
    def _runner(self) -> Any:
        self.check_trained()
        return self.context.runner(self.settings.name, self._revision, self.blueprint)

    def _forget_runner(self) -> None:
        vars(self).pop("_runner", None)

    def _head_model(self, encoder: TorchModel, reads: Sequence[Sequence[int]]) -> TorchModel:
        ensemble = _Ensemble(copy.deepcopy(self._networks).cpu(), reads).eval()
        names, width, samples = [*encoder.outputs, *ensemble.input_names], output_width(encoder), []
        for counts in _SAMPLE_BATCHES:
            batch = collate([self._sample(encoder.outputs, width, count) for count in counts], names)
            samples.append({name: values.numpy() for name, values in batch.items()})
        with torch.no_grad():
            output_count = len(ensemble(*map(torch.from_numpy, samples[0].values())))
        outputs = ["types", "links", "labels"][:output_count]
        return TorchModel(
            module=ensemble, samples=samples, outputs=outputs, varying_axes={"pair_surface": [0, 1, 2]}
        )

    def _sample(self, state_names: Sequence[str], width: int, count: int) -> Inputs:
        """A comment with `count` propositions of seven tokens."""
        generator, edges = np.random.default_rng(count), 1 + 7 * np.arange(count + 1)
        tokens = int(edges[-1]) + 1
        arrays = {
            **{name: generator.standard_normal((tokens, width), dtype=np.float32) for name in state_names},
            "ranges": np.stack([edges[:-1], edges[1:]], axis=1),
            "proposition_mask": np.ones(count, dtype=bool),
            "surface": generator.random((count, PROPOSITION_FEATURES), dtype=np.float32),
            "pair_surface": generator.random((count, count, PAIR_FEATURES), dtype=np.float32),
            **self.sample_inputs(tokens, generator),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


class _Ensemble(nn.Module):
    """The mean of the networks' probabilities."""

    def __init__(self, networks: Any, reads: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.networks, self.reads, self.input_names = networks, reads, networks[0].head_inputs
        # The encoder's graph has them.
        for network in networks:
            for name in [name for name, _ in network.named_children() if name.endswith("encoder")]:
                delattr(network, name)

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        inputs = dict(zip(self.input_names, given[-len(self.input_names) :], strict=True))
        votes = [
            network.probabilities([given[index] for index in own], inputs)
            for network, own in zip(self.networks, self.reads, strict=True)
        ]
        return tuple(mean_vote(votes).values())


def mean_vote(votes: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.stack([vote[name] for vote in votes]).mean(0) for name in votes[0]}


def only_comment(probabilities: dict[str, Tensor]) -> dict[str, Tensor]:
    """Of a batch of one, without the batch's axis."""
    return {name: values[0] for name, values in probabilities.items()}
