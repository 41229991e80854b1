"""What a system is built with: other components, ONNX graphs and the run's memo."""

import inspect
import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

from harness.cache import cached_folder, resumable_folder
from harness.components import Compressor, Encoder, Pooler, StructurePredictor
from harness.corpora.catalogue import find_corpus
from harness.corpora.source import data_folder
from harness.errors import UsageError
from harness.files import digest, file_digest
from harness.memo import Memo
from harness.registry import Plugin, Registry
from harness.results.schema import ComponentRecord
from harness.runtime.export import TorchModel, write_graph
from harness.runtime.session import Graph
from harness.runtime.target import Target, choose_target
from harness.trained import is_trained, read_manifest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Environment:
    """What the systems of one command have in common."""

    registry: Registry
    data: Path | None
    device: str
    """As it was asked for. `target` has what ONNX Runtime can give."""
    target: Target
    memo: Memo = field(default_factory=Memo)

    @classmethod
    def create(
        cls, registry: Registry, data: str | Path | None, device: str, precision: str
    ) -> "Environment":
        return cls(registry, data_folder(data), device, choose_target(device, precision))


class Usage:
    """What one system has used, for its result and its cache key."""

    def __init__(self) -> None:
        self.components: list[ComponentRecord] = []
        self.plugins: set[Plugin] = set()
        self.providers: set[str] = set()
        self.loading_seconds = 0.0
        self.finished_checkpoints: list[Path] | None = None
        """While a run predicts, the folders to remove when it ends."""


class Context:
    """The harness makes one for each system and seed, and hands it to `build` and to factories.

    The four methods that make a component pass `options` on to its factory.
    """

    def __init__(self, environment: Environment, usage: Usage, seed: int) -> None:
        self._registry = environment.registry
        self._target = environment.target
        self._data = environment.data
        self._usage = usage
        self.memo = environment.memo
        self.device = environment.device
        self.seed = seed

    def encoder(self, name: str, model: str | None = None, **options: object) -> Encoder:
        return cast(Encoder, self._component("encoder", name, model, options))

    def compressor(self, name: str, model: str | None = None, **options: object) -> Compressor:
        return cast(Compressor, self._component("compressor", name, model, options))

    def pooler(self, name: str, model: str | None = None, **options: object) -> Pooler:
        return cast(Pooler, self._component("pooler", name, model, options))

    def structure_predictor(
        self, name: str, model: str | None = None, **options: object
    ) -> StructurePredictor:
        return cast(StructurePredictor, self._component("structure_predictor", name, model, options))

    def corpus(self, name: str) -> Path:
        """The folder of something that `harness data` lists."""
        return find_corpus(name, self._data)

    def checkpoints(self, *key: object, until_run_ends: bool = False) -> AbstractContextManager[Path]:
        """A folder that outlasts an interruption, and is removed once the block has finished.

        The same seed, components, plugin code and `key` (JSON-like values) lead to the same folder.
        `until_run_ends` keeps it longer, so that a run that stops in one fold need not repeat the others.
        """
        code = sorted(plugin.code_digest for plugin in self._usage.plugins)
        components = sorted(each.model_dump_json() for each in self._usage.components)
        name = digest(key, self.seed, code, components, self._target.precision)
        if until_run_ends and self._usage.finished_checkpoints is not None:
            return resumable_folder(name, remove=self._usage.finished_checkpoints.append)
        return resumable_folder(name)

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

    def _component(self, kind: str, name: str, model: str | None, options: dict[str, object]) -> Any:
        if not self._registry.has(kind, name) and is_trained(name):
            name, model = read_manifest(Path(name)).system, name
        registration = self._registry.get(kind, name)
        given = options if model is None else {"model": model, **options}
        for argument, value in given.items():
            if not registration.takes(argument):
                raise UsageError(f"The {kind} '{name}' takes no {argument}, but was given '{value}'.")
        component = registration.create(context=self, **given)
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
