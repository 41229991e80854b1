"""What a system is built with: other components, ONNX graphs and the run's memo."""

import inspect
import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

from harness.cache import cached_folder
from harness.components import Compressor, Encoder, Pooler, StructurePredictor
from harness.errors import UsageError
from harness.files import digest, file_digest
from harness.memo import Memo
from harness.registry import Plugin, Registry
from harness.results.schema import ComponentRecord
from harness.runtime.export import TorchModel, write_graph
from harness.runtime.session import Graph
from harness.runtime.target import Target
from harness.trained import is_trained, read_manifest

log = logging.getLogger(__name__)


class Usage:
    """What one system has used, for its result and its cache key."""

    def __init__(self) -> None:
        self.components: list[ComponentRecord] = []
        self.plugins: set[Plugin] = set()
        self.providers: set[str] = set()
        self.loading_seconds = 0.0


class Context:
    """The harness makes one for each system and seed, and hands it to `build` and to factories."""

    def __init__(self, registry: Registry, target: Target, memo: Memo, usage: Usage, seed: int) -> None:
        self._registry = registry
        self._target = target
        self._usage = usage
        self.memo = memo
        self.seed = seed

    def encoder(self, name: str, model: str | None = None) -> Encoder:
        return cast(Encoder, self._component("encoder", name, model))

    def compressor(self, name: str, model: str | None = None) -> Compressor:
        return cast(Compressor, self._component("compressor", name, model))

    def pooler(self, name: str, model: str | None = None) -> Pooler:
        return cast(Pooler, self._component("pooler", name, model))

    def structure_predictor(self, name: str, model: str | None = None) -> StructurePredictor:
        return cast(StructurePredictor, self._component("structure_predictor", name, model))

    def graph(
        self, name: str, revision: str, load: Callable[[], TorchModel], *, full_precision: bool = False
    ) -> Graph:
        """A torch model on ONNX Runtime. `load` is called only if no export of it is cached.

        `name` is for messages. `revision` identifies the weights, and an edit to the code beside `load` is
        noticed. `full_precision` keeps a small head in float32 whatever the run's precision.
        """
        target = Target(self._target.device) if full_precision else self._target
        source = Path(inspect.getfile(load.func if isinstance(load, partial) else load))
        identity = (revision, _code_digest(source))
        graph = self.memo.shared((Graph, identity, target), partial(self._open, name, identity, load, target))
        self._usage.providers.add(graph.provider)
        return graph

    def _open(self, name: str, identity: object, load: Callable[[], TorchModel], target: Target) -> Graph:
        started = time.perf_counter()
        exporter = self._registry.get("exporter", "onnx")

        def export(folder: Path) -> None:
            log.info("Exporting %s to ONNX in %s. This happens once.", name, target.precision)
            write_graph(exporter.create(), load(), target, folder)

        key = digest(identity, exporter.plugin.code_digest, target.precision, target.unsigned_weights)
        graph = Graph(cached_folder("graphs", key, export), target.device)
        self._usage.loading_seconds += time.perf_counter() - started
        return graph

    def _component(self, kind: str, name: str, model: str | None) -> Any:
        if not self._registry.has(kind, name) and is_trained(name):
            name, model = read_manifest(Path(name)).system, name
        registration = self._registry.get(kind, name)
        if model is None:
            component = registration.create(context=self)
        elif registration.takes("model"):
            component = registration.create(context=self, model=model)
        else:
            raise UsageError(f"The {kind} '{name}' takes no model, but was given '{model}'.")
        plugin = registration.plugin
        provenance = getattr(component, "provenance", {})
        record = ComponentRecord(kind=kind, name=name, package=plugin.package, provenance=provenance)
        if record not in self._usage.components:
            self._usage.components.append(record)
        self._usage.plugins.add(plugin)
        return component


def _code_digest(source: Path) -> str:
    """Of a lone file, or of all the modules of its package."""
    in_package = source.with_name("__init__.py").is_file()
    files = sorted(source.parent.glob("*.py")) if in_package else [source]
    return digest([file_digest(file) for file in files if file.is_file()])
