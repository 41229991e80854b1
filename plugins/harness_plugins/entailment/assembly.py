"""A system's models, listed once. Its runner and its bundle are both made from that list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from harness import Blueprint, Graph, TorchModel


class Model(Protocol):
    def graph(self) -> Graph:
        """Its export is cached by itself, so that systems which share the model share that too."""

    def torch_model(self) -> TorchModel: ...


@dataclass(frozen=True)
class Assembly:
    runner: str
    models: Mapping[str, Model]
    settings: Mapping[str, Any] = field(default_factory=dict)
    trained_on: Sequence[Any] = ()

    def graphs(self) -> dict[str, Graph]:
        return {name: model.graph() for name, model in self.models.items()}

    def blueprint(self) -> Blueprint:
        models = {name: model.torch_model() for name, model in self.models.items()}
        return Blueprint(
            runner=self.runner, models=models, settings=self.settings, trained_on=self.trained_on
        )
