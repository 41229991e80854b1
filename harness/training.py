"""Training a system into a folder, and building one for use."""

import tempfile
from pathlib import Path
from typing import Any

from harness.cache import model_folder
from harness.context import Context, Environment, Usage
from harness.errors import UsageError
from harness.registry import Registry
from harness.selection import Settings, choose_systems, load_task, main_task
from harness.systems import System, TrainableSystem
from harness.tasks.base import TrainingTask
from harness.trained import FORMAT_VERSION, Manifest, write_manifest


def train(
    system: str,
    *,
    out: str | Path | None = None,
    task: str | None = None,
    data: str | Path | None = None,
    settings: Settings | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "fp32",
) -> Path:
    """Train a system on a task's training data. The folder `out` appears whole, or not at all.

    Without `out`, the model is kept in the cache, which is where `bart` looks for its own.
    """
    if seed < 0:
        raise UsageError("The seed may not be negative.")
    registry = Registry()
    environment = Environment.create(registry, data, device, precision)
    name, recipe = _one_system(registry, system, settings)
    folder = Path(out or model_folder(name)).expanduser().resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            f"{out or folder} already exists and is not an empty folder. Remove it, or choose another --out."
        )
    if not isinstance(recipe, TrainableSystem):
        trainable = [
            each.name for each in registry.of_kind("system") if isinstance(each.value, TrainableSystem)
        ]
        raise UsageError(f"{name} has nothing to train. These systems do: {', '.join(trainable)}.")
    source = load_task(registry, task or main_task(recipe.kind), environment.data).task
    if source.info.kind != recipe.kind or not isinstance(source, TrainingTask):
        raise UsageError(f"The task {source.info.name} has no training data for {name}.")

    examples = source.training_data()
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        system=name,
        settings=dict(recipe),
        seed=seed,
        precision=precision,
        task=source.info.name,
        corpus_fingerprint=examples.fingerprint,
        train_items=len(examples.train),
        dev_items=len(examples.dev),
    )
    context = Context(environment, Usage(), seed)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        partial = Path(scratch) / "model"
        partial.mkdir()
        recipe.train(context, examples.train, examples.dev, partial)
        write_manifest(partial, manifest)
        if folder.exists():
            folder.rmdir()
        partial.rename(folder)
    return folder


def build(
    system: str | Path,
    *,
    data: str | Path | None = None,
    settings: Settings | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "fp32",
) -> Any:
    """The scorer, compressor or structure predictor of a system or a trained folder."""
    registry = Registry()
    _, recipe = _one_system(registry, str(system), settings)
    return recipe.build(Context(Environment.create(registry, data, device, precision), Usage(), seed))


def _one_system(registry: Registry, system: str, settings: Settings | None) -> tuple[str, System]:
    choices, broken = choose_systems(registry, [system], settings or {})
    if broken or len(choices) > 1:
        raise UsageError(f"{system} must stand for exactly one system.")
    return choices[0].name, choices[0].system
