"""Evaluating systems and recording their results."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from harness.api.errors import (
    HarnessError,
    UsageError,
    explain,
    needs_full_install,
    raise_if_disk_full,
    unknown,
)
from harness.api.examples import Row
from harness.api.scores import Scores
from harness.api.tasks import SPLITS
from harness.commands.external import external_entry
from harness.engine.context import Environment
from harness.engine.job import Job
from harness.engine.ray_cluster import connected
from harness.engine.registry import Registry
from harness.engine.selection import Items, Settings, choose_systems, split_items
from harness.engine.tasks import LoadedTask, load_task, reads_table, registry_for, remember_files, task_for
from harness.results.leaderboard import check_writable, empty_board, save_entry
from harness.results.predictions import read_rows
from harness.results.schema import Entry, TaskBoard
from harness.storage.downloads import data_folder
from harness.tables.columns import whole_characters
from harness.tables.options import AUTOMATIC, Reading, ReadingOptions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    tasks: dict[str, TaskBoard]
    """This run's entries, by task."""
    failures: dict[str, Exception]
    """What stopped each system, or plugin file, that did not finish."""


def run(
    plugins: Items = (),
    *,
    task: str | None = None,
    data: str | Path | None = None,
    out: str | Path = "results",
    settings: Settings | None = None,
    seeds: Sequence[int] = (0,),
    name: str | None = None,
    split: str = "test",
    device: str = "auto",
    precision: str = "fp32",
    fresh: bool = False,
    predictions: str | Path | None = None,
    ray: str | None = None,
    exporter: str | Path | None = None,
    **reading: Unpack[ReadingOptions],
) -> RunResult:
    """Evaluate systems, and add each to the leaderboard in `out` as it finishes.

    `plugins` holds system names, plugin files and trained folders. A wrong name, setting or corpus raises
    `UsageError` before anything runs. A system that fails is logged and returned in `failures`.

    In their place, `predictions` names a file made elsewhere. `ray` is a cluster's address, or `local`.
    `exporter` is the name of the one that makes the graphs, or a plugin file that has one.
    `columns`, `label`, `header`, `sheet` and `encoding` say how to read a file in `data`.
    """
    items, seeds = split_items(plugins), sorted(set(seeds))
    options = Reading(**reading)
    name = name and whole_characters(name)
    if not seeds or seeds[0] < 0:
        raise UsageError("At least one seed is needed, and none may be negative.")
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)

    if predictions is not None:
        if (
            not all(item.endswith(".py") for item in items)
            or settings
            or ray
            or seeds != [0]
            or not (task and name)
        ):
            raise UsageError(
                "--predictions needs --task and --name, and takes no systems, settings or seeds."
            )
        registry = registry_for(Path(out), [task], items)
        # The options are for the user's corpus if there is one, and otherwise for the predictions.
        of_corpus, of_predictions = (
            (options, AUTOMATIC) if reads_table(registry, task) else (AUTOMATIC, options)
        )
        loaded = load_task(registry, task, corpus := data_folder(data), of_corpus)
        boards: dict[str, TaskBoard] = {}
        if split == "test":
            check_writable(Path(out))
            remember_files(registry, Path(out), loaded)
        entry, rows = external_entry(loaded, predictions, of_predictions, name, split, corpus)
        _record(boards, loaded, entry, rows, out, split)
        return RunResult(boards, {})

    registry = Registry()
    choices, failures = choose_systems(registry, items, settings or {})
    environment = Environment.create(registry, data, device, precision, exporter)
    kinds = dict.fromkeys(choice.kinds[0] for choice in choices)
    tasks = {kind: task_for(registry, kind, task, environment.data, options) for kind in kinds}
    jobs = [Job(choice, tasks[choice.kinds[0]], split, environment) for choice in choices]
    for job in jobs:
        for key in job.choice.secrets:
            log.info(
                "%s.%s holds a secret, so it is neither recorded nor in the cache's key.",
                job.choice.name,
                key,
            )
        if job.choice.kind_for(registry, (info := job.task.info).kind) is None:
            raise UsageError(
                f"{job.choice.name} is a {job.choice.kinds[0]} system, but {info.name} is a {info.kind} task."
            )
    if split == "test":
        check_writable(Path(out))
        for loaded in tasks.values():
            remember_files(registry, Path(out), loaded)

    # All are built before any runs: mistakes show at once, and a shared encoder learns who needs what.
    built = []
    for job in jobs:
        with _isolated(job.choice.name, failures, unless=UsageError):
            built.append((job, job.build(seeds[0])))

    boards = {}
    with connected(ray) if ray else nullcontext() as cluster:
        if cluster:
            for job, system in built:
                job.elsewhere = cluster.start(job, system, [s for s in seeds if fresh or not job.is_done(s)])
        for job, _ in built:
            with _isolated(job.choice.name, failures):
                command = _command(job, items, seeds, name, exporter)
                entry, rows = job.evaluate(seeds, command=command, label=name, fresh=fresh)
                _record(boards, job.task, entry, rows, out, split)
    return RunResult(boards, failures)


def _record(
    boards: dict[str, TaskBoard],
    task: LoadedTask,
    entry: Entry,
    rows: Sequence[Row],
    out: str | Path,
    split: str,
) -> None:
    saved = []
    if split == "test":
        saved = save_entry(Path(out), task.task, task.plugin.code_digest, task.info, entry, rows).entries
    board = boards.setdefault(task.info.name, empty_board(task.info))
    # A new entry changes the ties of earlier ones, so each is taken as it now stands.
    current = {stored.id: stored for stored in saved}
    board.entries = [current.get(earlier.id, earlier) for earlier in (*board.entries, entry)]
    board.rank()


def rescore(
    predictions: str | Path,
    *,
    task: str,
    data: str | Path | None = None,
    plugins: Items = (),
    **reading: Unpack[ReadingOptions],
) -> dict[int, Scores]:
    """Score a saved predictions file again, seed by seed, without a model. `plugins` may have the task."""
    rows = read_rows(Path(predictions))
    if not rows:
        raise UsageError(f"{predictions} is empty.")
    registry = registry_for(Path(predictions).parent.parent, [task], plugins)
    loaded = load_task(registry, task, data_folder(data), Reading(**reading)).task
    seeds = sorted({row["seed"] for row in rows})
    return {seed: loaded.score([row for row in rows if row["seed"] == seed], "test") for seed in seeds}


@contextmanager
def _isolated(
    name: str, failures: dict[str, Exception], unless: type[Exception] | tuple[()] = ()
) -> Iterator[None]:
    """Keep one system's failure from stopping the others."""
    try:
        yield
    except unless:
        raise
    except Exception as error:
        raise_if_disk_full(error)
        # Anything else is a fault in code, whose author needs the traceback.
        is_explained = isinstance(error, HarnessError) or needs_full_install(error)
        log.error("%s failed. %s", name, explain(error), exc_info=not is_explained)
        failures[name] = error


def _command(
    job: Job, items: Sequence[str], seeds: Sequence[int], label: str | None, exporter: object
) -> str:
    """The command that recreates an entry, wherever the results and the standard corpora are kept."""
    sources = {plugin.source for plugin in job.plugins}
    files = [item for item in items if Path(item).expanduser() in sources and item.endswith(".py")]
    words = [
        "harness run --plugins",
        shlex.quote(",".join([*files, job.choice.item])),
        "--task",
        job.task.name,
    ]
    words += map(shlex.quote, job.task.data_arguments(job.environment.data))
    words += job.choice.arguments()
    if list(seeds) != [0]:
        words += ["--seeds", ",".join(map(str, seeds))]
    if job.environment.target.precision != "fp32":
        words += ["--precision", job.environment.target.precision]
    if job.environment.exporter:
        words += ["--exporter", shlex.quote(str(exporter))]
    if job.split != "test":
        words += ["--split", job.split]
    if label:
        words += ["--name", shlex.quote(label)]
    return " ".join(words)
