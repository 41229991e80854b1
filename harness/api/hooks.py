"""The hooks. Each announces cheap objects by name, and loads nothing."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from harness.api.components import Compressor, Encoder, Pooler, StructurePredictor
    from harness.api.systems import System
    from harness.api.tasks import Task
    from harness.runtime.export import Exporter

PROJECT = "harness"

hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)

KINDS = ("system", "task", "encoder", "compressor", "pooler", "structure_predictor", "exporter")


@hookspec
def register_systems(register: "Callable[[str, System], None]") -> None:
    """Announce systems, each an instance that holds its default settings."""


@hookspec
def register_tasks(register: "Callable[[str, Callable[..., Task]], None]") -> None:
    """Announce tasks. A factory may take `data`, the user's data folder or None."""


@hookspec
def register_encoders(register: "Callable[[str, Callable[..., Encoder]], None]") -> None:
    """Announce encoders. A component's factory may take `context` and `model`."""


@hookspec
def register_compressors(register: "Callable[[str, Callable[..., Compressor]], None]") -> None:
    """Announce compressors."""


@hookspec
def register_poolers(register: "Callable[[str, Callable[..., Pooler]], None]") -> None:
    """Announce poolers."""


@hookspec
def register_structure_predictors(
    register: "Callable[[str, Callable[..., StructurePredictor]], None]",
) -> None:
    """Announce structure predictors."""


@hookspec
def register_exporters(register: "Callable[[str, Callable[..., Exporter]], None]") -> None:
    """Announce exporters, which turn torch models into ONNX graphs."""
