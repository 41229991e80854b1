"""Scoring with `aspect_tuned`'s weights, on the runner that its bundle uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness import Blueprint, Context, Floats, Pair, TorchModel
from harness.provisional import TunedMatcher
from harness_plugins.aspect.layers import FrozenLayers, layer_names
from harness_plugins.aspect.network import Ensemble
from harness_plugins.encoders.samples import MASKS


@dataclass
class TunedScorer:
    context: Context
    layers: FrozenLayers
    ensemble: Ensemble
    revision: str | None = None
    """Of the trained folder, if the weights are from one."""

    def score(self, pairs: Sequence[Pair]) -> Floats:
        return self._runner.score(pairs)

    def blueprint(self) -> Blueprint:
        return Blueprint(
            runner="tuned_matcher",
            models={"encoder": self.layers.torch_model()},
            heads={"head": self._head_model()},
            settings=self.ensemble.as_one_regression(),
        )

    @cached_property
    def _runner(self) -> TunedMatcher:
        head = self.context.graph("aspect_tuned", self.revision, self._head_model, full_precision=True)
        settings = self.ensemble.as_one_regression()
        return TunedMatcher({"head": head}, settings, None, encode=self.layers.encode)

    def _head_model(self) -> TorchModel:
        count, width, _ = self.ensemble.shape
        generator, names = np.random.default_rng(0), layer_names(count)
        samples = [
            {name: generator.standard_normal((*mask.shape, width), dtype=np.float32) for name in names}
            for mask in MASKS
        ]
        return TorchModel(module=self.ensemble, samples=samples, outputs=[f"adapted_{n}" for n in names])
