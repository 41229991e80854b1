"""Opening a bundle."""

import math
from pathlib import Path
from typing import Any

from harness.api.errors import HarnessError, LoadError, UsageError, explain
from harness.bundles.blueprint import COMPRESSOR, Blueprint
from harness.bundles.manifest import MANIFEST, BundleManifest, Part, read_bundle
from harness.bundles.runner import Runner
from harness.kinds.compression.runners import Rewriter, Tagger
from harness.kinds.similarity.runners.base import Scorer
from harness.kinds.similarity.runners.cross import CrossEncoder
from harness.kinds.similarity.runners.embedder import Embedder
from harness.kinds.similarity.runners.matcher import Matcher
from harness.kinds.similarity.runners.tuned_matcher import TunedMatcher
from harness.kinds.similarity.runners.word_vectors import WordEmbedder
from harness.kinds.structure.runner import Parser, UnbatchedParser
from harness.runtime.export import Exporter
from harness.runtime.session import GRAPH_FILE, Graph
from harness.runtime.target import Target, choose_target

_TRIAL = "Tax it."
_PART = "part.json"
_RUNNERS: dict[str, type[Runner]] = {
    "embedder": Embedder,
    "word_embedder": WordEmbedder,
    "matcher": Matcher,
    "tuned_matcher": TunedMatcher,
    "cross_encoder": CrossEncoder,
    "tagger": Tagger,
    "rewriter": Rewriter,
    "parser": UnbatchedParser,
    "batch_parser": Parser,
}


def load(folder: str | Path, *, device: str = "auto") -> Any:
    """The scorer, compressor or parser in a folder from `harness export`. No plugin is loaded."""
    path = Path(folder).expanduser()
    return open_bundle(path, read_bundle(path), device)


def open_bundle(folder: Path, manifest: BundleManifest, device: str) -> Any:
    if unchecked := [name for name in _graph_files(manifest.part) if name not in manifest.files]:
        raise UsageError(f"{folder / MANIFEST} is damaged: it has no checksum for {unchecked[0]}.")
    runner = open_part(folder, manifest.part, choose_target(device, manifest.precision).device)
    if runner.kind != manifest.kind or (isinstance(runner, Scorer) and manifest.calibration is None):
        raise UsageError(f"{folder / MANIFEST} is damaged: its parts do not make a {manifest.kind} system.")
    runner.manifest = manifest
    if isinstance(runner, Scorer):
        runner.calibration, runner.marks = manifest.calibration, manifest.marks
    try:
        _try_once(runner)
    except HarnessError:
        raise
    except Exception as error:
        raise LoadError(
            f"The bundle {folder} does not run. Is {MANIFEST} damaged? {explain(error)}"
        ) from error
    return runner


def _graph_files(part: Part) -> list[str]:
    inner = _graph_files(part.compressor) if part.compressor else []
    return [*(f"{name}/{GRAPH_FILE}" for name in part.graphs), *(f"{COMPRESSOR}/{each}" for each in inner)]


def _try_once(runner: Any) -> None:
    """No checksum covers the manifest itself. This also reads the tokenizers while they are as checked."""
    if runner.kind == "compression":
        runner.compress([_TRIAL])
    elif runner.kind == "structure":
        runner.parse([_TRIAL])
    elif not math.isfinite(*runner.score([(_TRIAL, _TRIAL)])):
        raise ValueError("A score is not a number.")


def write_part(exporter: Exporter, blueprint: Blueprint, target: Target, folder: Path) -> None:
    """For the cache, where a runner needs no manifest."""
    (folder / _PART).write_text(blueprint.write(exporter, target, folder).model_dump_json(), encoding="utf-8")


def reopen_part(folder: Path, device: str) -> Any:
    return open_part(folder, Part.model_validate_json((folder / _PART).read_bytes()), device)


def open_part(folder: Path, part: Part, device: str) -> Any:
    if part.runner not in _RUNNERS:
        raise UsageError(f"{folder} needs the runner '{part.runner}'. Upgrade argument-harness to load it.")
    compressor = open_part(folder / COMPRESSOR, part.compressor, device) if part.compressor else None
    try:
        graphs = {name: Graph(folder / name, device) for name in part.graphs}
        return _RUNNERS[part.runner](graphs, part.settings, compressor)
    except HarnessError:
        raise
    except Exception as error:
        # ONNX Runtime's exceptions have no common base.
        raise LoadError(f"The bundle {folder} cannot be opened. {explain(error)}") from error
