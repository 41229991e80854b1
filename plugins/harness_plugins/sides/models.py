"""Naming a cross-encoder, which is loaded and exported only when it is first used."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Context, Graph, TorchModel, UsageError, model_revision, trained_on
from harness_plugins.encoders.pretrained import Pretrained, resolve
from harness_plugins.sides.labels import class_order
from harness_plugins.sides.saved import ADAPTERS, CONFIGS, trained_folder


@dataclass(frozen=True)
class PairModel:
    context: Context
    base: Pretrained
    adapters: Path | None = None
    revision: str = ""
    """Of the folder that has the adapters."""
    trained_on: Sequence[Any] = ()

    @classmethod
    def stock(cls, context: Context, model: str) -> "PairModel":
        class_order(base := resolve(model))
        context.record("cross_encoder", "stock", base.provenance)
        return cls(context, base)

    @classmethod
    def tuned(cls, context: Context, system: str, model: str | None) -> "PairModel":
        """From a trained folder of one of `CONFIGS`, or else the shipped one."""
        config = CONFIGS[system].read(folder := trained_folder(model, system))
        base, revision = resolve(config.model, config.revision), model_revision(folder)
        provenance = {"model": model or "shipped", "revision": revision, "base": base.name}
        context.record("cross_encoder", system, provenance)
        return cls(context, base, folder / ADAPTERS, revision, trained_on(folder))

    def require_entailment(self) -> None:
        if len(class_order(self.base)) != 3:
            raise UsageError(f"{self.base.name} has no class for contradiction, so it cannot tell the sides.")

    def graph(self) -> Graph:
        name = f"{self.base.name}, with {self.adapters.parent.name}" if self.adapters else self.base.name
        return self.context.graph(name, f"pairs {self.base.revision} {self.revision}", self.torch_model)

    def torch_model(self) -> TorchModel:
        from harness_plugins.sides.network import cross_encoder_model

        return cross_encoder_model(self.base, self.adapters)
