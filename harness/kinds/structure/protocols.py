"""What a structure system may be able to do, beyond the `StructurePredictor` that it must build."""

from collections.abc import Sequence
from typing import Protocol

from harness.api.argument_graphs import ArgumentGraph


class RawPredictor(Protocol):
    """A predictor that finds the propositions itself. Any other is given a text's sentences."""

    def parse(self, texts: Sequence[str]) -> Sequence[ArgumentGraph]: ...


class RawLearner(Protocol):
    """A predictor that has more to learn if it is to find the propositions."""

    def fit_raw(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None: ...
