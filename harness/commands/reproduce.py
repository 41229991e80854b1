"""Rebuilding a paper's results table in one command."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import UsageError, unknown
from harness.api.papers import Paper, Step
from harness.api.scores import Published
from harness.commands.run import run
from harness.commands.train import train
from harness.engine.corpora import find_source
from harness.engine.registry import Registry
from harness.engine.selection import Settings
from harness.engine.tasks import load_task
from harness.results.schema import Entry
from harness.storage.cache import model_folder
from harness.storage.downloads import data_folder
from harness.storage.trained import is_trained

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reproduced:
    system: str
    published: Published
    ours: Entry | None
    """None if the system failed."""
    deviations: list[str]


@dataclass(frozen=True)
class Reproduction:
    task: str
    metrics: Sequence[str]
    rows: list[Reproduced]
    minutes: float
    """A rough estimate for two cores, if nothing is cached."""


def reproduce(
    paper: str,
    *,
    preset: str = "default",
    data: str | Path | None = None,
    out: str | Path = "results",
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    estimate_only: bool = False,
) -> Reproduction:
    """Train what is missing, run each system of the paper's table, and add them to the leaderboard."""
    registry, given = Registry(), settings or {}
    plan: Paper = registry.get("paper", paper).value
    if preset not in plan.presets:
        raise unknown("preset", preset, plan.presets)
    steps = plan.presets[preset]
    folders = {step.save_as: model_folder(step.save_as) for step in steps if step.save_as}
    to_train = [step for step in steps if step.save_as and not is_trained(str(folders[step.save_as]))]
    to_run = {step.system: step for step in steps if not step.save_as}
    if stray := given.keys() - {*to_run, *(step.system for step in to_train)}:
        raise unknown("system to run or train", min(stray), to_run)
    minutes = sum(step.minutes for step in (*to_train, *to_run.values()))
    log.info(
        "This takes about %s on two cores%s. What is cached or checkpointed is not done again.",
        f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.0f} hours",
        "".join(f", most of it to train {step.system}" for step in to_train if step.minutes > minutes / 2),
    )
    published = {figures.system: figures for figures in registry.published(plan.task)}
    if unpublished := to_run.keys() - published.keys():
        raise UsageError(
            f"No figures are published for {min(unpublished)} on {plan.task}, which {paper} runs."
        )
    if estimate_only:
        return Reproduction(plan.task, plan.metrics, [], minutes)

    def changes(step: Step) -> dict[str, object]:
        own = {
            key: str(folders[str(value)]) if str(value) in folders else value
            for key, value in step.settings.items()
        }
        at_hand = {
            key: name
            for key, name in step.corpora.items()
            if find_source(registry, name).find(data_folder(data))
        }
        return {**own, **at_hand, **given.get(step.system, {})}

    # A missing corpus should show before the training, and not after it.
    task = load_task(registry, plan.task, data_folder(data)).info.name
    for step in to_train:
        train(
            step.system,
            out=folders[str(step.save_as)],
            data=data,
            settings={step.system: changes(step)},
            device=device,
        )
    chosen = {name: changes(step) for name, step in to_run.items()}
    result = run(
        [*to_run], task=plan.task, data=data, out=out, settings=chosen, device=device, precision=precision
    )
    entries = {entry.system: entry for board in result.tasks.values() for entry in board.entries}
    rows = [
        Reproduced(
            name,
            published[name],
            entries.get(name),
            _deviations(step, entries.get(name), given.get(name, {})),
        )
        for name, step in to_run.items()
    ]
    return Reproduction(task, plan.metrics, rows, minutes)


def _deviations(step: Step, entry: Entry | None, given: Mapping[str, object]) -> list[str]:
    if entry is None:
        return ["it failed"]
    found = [
        step.deviation,
        entry.shortened,
        *(
            f"other {key} than {name}"
            for key, name in step.corpora.items()
            if entry.settings.get(key) != name
        ),
        *(f"{key}={entry.settings[key]}" for key in entry.changed_settings if key in given),
        entry.precision if entry.precision != "fp32" else None,
    ]
    return [*filter(None, found)]
