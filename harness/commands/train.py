"""Training a system into a folder."""

from pathlib import Path
from typing import Unpack

from harness.api.errors import UsageError
from harness.api.secrets import public_settings
from harness.api.systems import TrainableSystem
from harness.api.tasks import TrainingTask
from harness.engine.context import Context, Environment, Usage
from harness.engine.registry import Registry
from harness.engine.selection import Settings, one_system
from harness.engine.tasks import load_task, main_task
from harness.storage.atomic import check_unused, new_folder
from harness.storage.cache import model_folder
from harness.storage.checksummed import write_checksummed
from harness.storage.trained import FORMAT_VERSION, TRAINING_RECORD, TrainingRecord
from harness.tables.options import Reading, ReadingOptions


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
    **reading: Unpack[ReadingOptions],
) -> Path:
    """Train a system on a task's training data. The folder `out` appears whole, or not at all.

    Without `out`, the model is kept in the cache, where `Context.default_model` finds it.
    `columns`, `label`, `header`, `sheet` and `encoding` say how to read a file in `data`.
    """
    if seed < 0:
        raise UsageError("The seed may not be negative.")
    registry = Registry()
    environment = Environment.create(registry, data, device, precision)
    choice = one_system(registry, system, settings)
    name, recipe = choice.name, choice.system
    check_unused(folder := Path(out or model_folder(name)).expanduser().resolve(), out or folder)
    if not isinstance(recipe, TrainableSystem):
        trainable = [
            found.name for found in registry.all("system") if isinstance(found.value, TrainableSystem)
        ]
        raise UsageError(f"{name} has nothing to train. These systems do: {', '.join(trainable)}.")
    task = task or main_task(registry, recipe.kind)
    source = load_task(registry, task, environment.data, Reading(**reading)).task
    if source.info.kind not in choice.kinds or not isinstance(source, TrainingTask):
        raise UsageError(f"The task {source.info.name} has no training data for {name}.")

    examples = source.training_data()
    hashed = registry.kind(source.info.kind).example_hash
    record = TrainingRecord(
        format_version=FORMAT_VERSION,
        system=name,
        settings=public_settings(recipe),
        seed=seed,
        precision=precision,
        task=source.info.name,
        corpus_fingerprint=examples.fingerprint,
        train_items=len(examples.train),
        dev_items=len(examples.dev),
        example_hashes=sorted({*map(hashed, (*examples.train, *examples.dev))}) if hashed else [],
    )
    context = Context(environment, Usage(), seed, source.info.kind)
    with new_folder(folder) as partial:
        recipe.train(context, examples.train, examples.dev, partial)
        write_checksummed(partial / TRAINING_RECORD, record)
    return folder
