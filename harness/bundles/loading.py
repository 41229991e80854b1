"""Opening a bundle, or a part of one, with the runners that a kind brings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.api.errors import HarnessError, LoadError, UsageError, explain
from harness.api.kinds import Kind
from harness.bundles.blueprint import COMPRESSOR, Blueprint
from harness.bundles.manifest import MANIFEST, BundleManifest, Part
from harness.bundles.runner import Runner
from harness.runtime.export import Exporter
from harness.runtime.session import GRAPH_FILE, Graph
from harness.runtime.target import Target, choose_target

_TRIAL = "Tax it."
_PART = "part.json"

Runners = Mapping[str, type[Runner]]


def open_bundle(folder: Path, manifest: BundleManifest, device: str, kind: Kind) -> Any:
    if unchecked := [name for name in _graph_files(manifest.part) if name not in manifest.files]:
        raise UsageError(f"{folder / MANIFEST} is damaged: it has no checksum for {unchecked[0]}.")
    runner = open_part(folder, manifest.part, choose_target(device, manifest.precision).device, kind.runners)
    if runner.kind != manifest.kind or (kind.tuning and manifest.calibration is None):
        raise UsageError(f"{folder / MANIFEST} is damaged: its parts do not make a {manifest.kind} system.")
    runner.manifest, runner.calibration, runner.trained_on = manifest, manifest.calibration, manifest.seen
    try:
        # No checksum covers the manifest itself. This also reads the tokenizers while they are as checked.
        if kind.contract:
            kind.contract.call(runner, kind.contract.items([_TRIAL]))
    except Exception as error:
        raise LoadError(
            f"The bundle {folder} does not run. Either {MANIFEST} is damaged, or a library here has a "
            f"version that `pip check` objects to. {explain(error)}"
        ) from error
    return runner


def _graph_files(part: Part) -> list[str]:
    inner = _graph_files(part.compressor) if part.compressor else []
    return [*(f"{name}/{GRAPH_FILE}" for name in part.graphs), *(f"{COMPRESSOR}/{file}" for file in inner)]


def write_part(exporter: Exporter, blueprint: Blueprint, target: Target, folder: Path) -> None:
    """For the cache, where a runner needs no manifest."""
    (folder / _PART).write_text(blueprint.write(exporter, target, folder).model_dump_json(), encoding="utf-8")


def reopen_part(folder: Path, device: str, runners: Runners) -> Any:
    return open_part(folder, Part.model_validate_json((folder / _PART).read_bytes()), device, runners)


def open_part(folder: Path, part: Part, device: str, runners: Runners) -> Any:
    if part.runner not in runners:
        raise UsageError(
            f"{folder} needs the runner '{part.runner}'. Upgrade argument-harness, or its kind's plugin."
        )
    compressor = open_part(folder / COMPRESSOR, part.compressor, device, runners) if part.compressor else None
    try:
        graphs = {name: Graph(folder / name, device) for name in part.graphs}
        return runners[part.runner](graphs, part.settings, compressor)
    except HarnessError:
        raise
    except Exception as error:
        # ONNX Runtime's exceptions have no common base.
        raise LoadError(f"The bundle {folder} cannot be opened. {explain(error)}") from error
