"""An encoder whose adapters learn boundaries and types together. The heads then read it as a frozen one.

Links are left out of this step: they are too few to tune on, and held-out folds can still choose a threshold.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from harness import ArgumentGraph, Tokens, TorchModel, progress
from harness.parsing import tags_of
from harness_plugins.structure.learning.backbone import Backbone, Upper
from harness_plugins.structure.learning.examples import Inputs, padded
from harness_plugins.structure.learning.layers import dense, span_means
from harness_plugins.structure.learning.parser import Parser
from harness_plugins.structure.methods.boundaries import BoundaryTagger
from harness_plugins.structure.settings import Fast
from harness_plugins.tuning.adapters import add_adapters, merge_adapters, save_adapters
from harness_plugins.tuning.batches import bucketed_batches, in_groups
from harness_plugins.tuning.fine_tuning import fine_tune

# Of a base model's twelve layers, five stay frozen and five are adapted. The last two add nothing.
_UPPER, _ADAPTED = 7, 5
_RANK, _RATE, _COMMENTS_A_STEP = 8, 1e-3, 6
_BOUNDARY_WEIGHT = 2

Example = tuple[ArgumentGraph, Inputs]


class _Blend(nn.Module):
    """The mean of every second layer's states, which serves links better than any one layer."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        network.encoder.layer = network.encoder.layer[:_ADAPTED]
        self.network = network

    def forward(self, **inputs: Tensor) -> SimpleNamespace:
        layers = self.network(**inputs, output_hidden_states=True).hidden_states[:0:-2]
        return SimpleNamespace(last_hidden_state=sum(layers) / len(layers))


class AdaptedStates:
    def __init__(self, parser: Parser[Fast]) -> None:
        self._parser, self._backbone = parser, Backbone(parser, parser.settings.encoder_model, _UPPER)
        self._encoded: dict[str, Tokens] = {}
        self.adapters = b""
        """As they are saved."""

    @property
    def width(self) -> int:
        return self._backbone.width

    def fit(self, graphs: Sequence[ArgumentGraph], folder: Path) -> None:
        parser, hardware = self._parser, self._parser.hardware
        torch.manual_seed(seed := parser.context.seed)
        add_adapters(upper := self._stock(), _RANK)
        tagger = BoundaryTagger(self.width)
        typer = nn.Sequential(dense(self.width, 128, 0.1), nn.Linear(128, len(parser.labels.types)))
        network = nn.ModuleList([upper, tagger, typer]).to(hardware.device)
        weights = parser.labels.type_weights.to(hardware.device)

        def loss(batch: Sequence[Example]) -> Tensor:
            with hardware.autocast():
                states = upper([inputs for _, inputs in batch]).float()
            tags = [torch.from_numpy(tags_of(g, inputs["offsets"].cpu().numpy())) for g, inputs in batch]
            mask = padded([torch.ones_like(row, dtype=torch.bool) for row in tags]).to(states.device)
            ranges = padded([inputs["ranges"] for _, inputs in batch])
            names = [str(span.type) for graph, _ in batch for span in graph.propositions]
            types = torch.tensor([*map(parser.labels.types.index, names)], device=states.device)
            typed = span_means(typer(states), ranges)[ranges[..., 1] > 0]
            tagged, wanted = tagger(states, mask)[0][mask], torch.cat(tags).to(states.device)
            total = cross_entropy(typed, types, weights, reduction="sum")
            return (total + _BOUNDARY_WEIGHT * cross_entropy(tagged, wanted, reduction="sum")) / len(batch)

        examples, shuffler = self._examples(graphs), random.Random(seed)
        batches = [
            batch
            for _ in range(parser.settings.adapter_epochs)
            for batch in bucketed_batches(examples, _COMMENTS_A_STEP, _length, shuffler)
        ]
        fine_tune(network, batches, loss, rate=_RATE, seed=seed, checkpoint=folder / "adapting.safetensors")
        self.adapters, self._encoded = save_adapters(upper), {}
        vars(self).pop("_upper", None)

    def encode(self, graphs: Sequence[ArgumentGraph]) -> list[Tokens]:
        """In torch, to train on."""
        new = self._examples([*{g.text: g for g in graphs if g.text not in self._encoded}.values()])
        for batch in progress(in_groups(sorted(new, key=_length), _COMMENTS_A_STEP), "Encoding"):
            with torch.no_grad(), self._parser.hardware.autocast():
                states = self._upper([inputs for _, inputs in batch]).float().cpu().numpy()
            for (graph, inputs), own in zip(batch, states, strict=True):
                offsets = inputs["offsets"].cpu().numpy()
                self._encoded[graph.text] = Tokens(own[: len(offsets)], offsets)
        return [self._encoded[graph.text] for graph in graphs]

    def torch_model(self) -> TorchModel:
        return replace(self._backbone.torch_model([self._upper]), outputs=["tokens"])

    @cached_property
    def _upper(self) -> Upper:
        merge_adapters(upper := self._stock(), self.adapters)
        return upper.to(self._parser.hardware.device).eval()

    def _stock(self) -> Upper:
        return Upper(_Blend(self._backbone.upper().network))

    def _examples(self, graphs: Sequence[ArgumentGraph]) -> list[Example]:
        device = self._parser.hardware.device
        return [
            (graph, {name: tensor.to(device) for name, tensor in inputs.items()})
            for graph, inputs in zip(graphs, self._backbone.inputs(graphs), strict=True)
        ]


def _length(example: Example) -> int:
    return len(example[1]["offsets"])
