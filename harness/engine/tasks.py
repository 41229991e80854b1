"""Loading a task: the one that was asked for, or the one that a leaderboard's entries were scored on."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from harness.api.errors import CorpusUnavailableError, LoadError, UsageError
from harness.api.tasks import LimitedTask, Task, TaskInfo
from harness.engine.registry import Plugin, Registry
from harness.engine.selection import Items, split_items
from harness.results.leaderboard import read_leaderboard
from harness.results.schema import Leaderboard, TaskBoard
from harness.storage.atomic import write_atomically
from harness.storage.cache import cache_root
from harness.storage.downloads import data_folder
from harness.storage.hashing import digest, file_digest
from harness.tables.options import AUTOMATIC, Reading

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LoadedTask:
    name: str
    """What `--task` calls it."""
    task: Task
    plugin: Plugin
    info: TaskInfo
    """With the figures that plugins have published for it."""
    reading: Reading = AUTOMATIC
    limit: int | None = None

    def limited(self, count: int) -> "LoadedTask":
        if not isinstance(self.task, LimitedTask):
            raise UsageError(f"The task {self.name} cannot be run on a part of its items. Leave out --limit.")
        return replace(self, task=self.task.limited(count), limit=count)

    def data_arguments(self, data: Path | None) -> list[str]:
        """What a command needs to find and read the corpus, if it is not the task's standard one."""
        is_own = data and self.info.name.startswith(f"{self.name}:")
        return [*(["--data", str(data)] if is_own else []), *self.reading.arguments()]


def reads_table(registry: Registry, name: str) -> bool:
    return registry.get("task", name.partition(":")[0]).takes("reading")


def load_task(registry: Registry, name: str, data: Path | None, reading: Reading = AUTOMATIC) -> LoadedTask:
    """`name` may be a key of the leaderboard, such as `pairs:reviews`."""
    found = registry.get("task", name.partition(":")[0])
    if (given := reading.arguments()) and not reads_table(registry, name):
        raise UsageError(f"{given[0]} is for a file of your own, and the task {found.name} reads none.")
    task = found.create(data=data, reading=reading)
    info = replace(
        task.info,
        published=[*task.info.published, *registry.published(task.info.name)],
        summary=task.info.summary or found.summary,
        caveats=[*task.info.caveats, *registry.caveats(task.info.name)],
    )
    return LoadedTask(found.name, task, found.plugin, info, reading)


def read_annotated(folder: str | Path) -> Leaderboard:
    """With what the installed plugins know of each task, which a leaderboard that was saved earlier lacks."""
    leaderboard, registry = read_leaderboard(folder), Registry()
    for title, board in leaderboard.tasks.items():
        name, shown = title.partition(":")[0], {paper.name for paper in board.published}
        summary = board.summary or (registry.get("task", name).summary if registry.has("task", name) else "")
        board.annotate(
            summary,
            [p for p in registry.published(title) if p.is_human and p.name in shown],
            registry.caveats(title),
        )
    return leaderboard


def main_task(registry: Registry, kind: str) -> str:
    if (name := registry.kind(kind).main_task) is None:
        raise UsageError(f"Systems of the kind '{kind}' have no main task. Name one with --task.")
    return name


def task_for(
    registry: Registry, kind: str, name: str | None, data: Path | None, reading: Reading = AUTOMATIC
) -> LoadedTask:
    """The named task, or the kind's main one. The sample stands in only if nothing was named."""
    try:
        return load_task(registry, name or main_task(registry, kind), data, reading)
    except CorpusUnavailableError as error:
        if name or data or not (sample := registry.kind(kind).sample_task):
            raise
        log.warning(
            "%s\nRunning the task '%s' instead. %s", error, sample, registry.get("task", sample).summary
        )
        return load_task(registry, sample, data)


def reading_of(registry: Registry, title: str, board: TaskBoard) -> Reading:
    """How the corpus was read for the board's newest entry, as its command tells."""
    if not (board.entries and reads_table(registry, title)):
        return AUTOMATIC
    return Reading.from_command(max(board.entries, key=lambda entry: entry.created).command)


def task_of(registry: Registry, title: str, board: TaskBoard, data: str | Path | None) -> LoadedTask | None:
    """The task that a board's entries were scored on, if its corpus is at hand."""
    try:
        task = load_task(registry, title, data_folder(data), reading_of(registry, title, board))
    except UsageError:
        return None
    return task if all(entry.corpus_fingerprint == task.info.fingerprint for entry in board.entries) else None


def remember_files(registry: Registry, folder: Path, task: LoadedTask) -> None:
    """Note which plugin files a task and its kind came from, for later commands on this leaderboard."""
    wanted = {("task", task.name), ("kind", task.info.kind)}
    files = [path for path, found in registry.files.items() if wanted & {(r.kind, r.name) for r in found}]
    if files:
        write_atomically(
            _note(folder, task.info.name), json.dumps({str(path): file_digest(path) for path in files})
        )


def registry_for(folder: Path, titles: Iterable[str], plugins: Items = ()) -> Registry:
    """With the files in `plugins`, and those that `run` took these tasks from, if they are unchanged."""
    registry = Registry()
    for file in split_items(plugins):
        registry.add_file(Path(file).expanduser())
    for title in titles:
        if not registry.has("task", title.partition(":")[0]):
            with suppress(OSError, ValueError, LoadError):
                for name, checksum in json.loads(_note(folder, title).read_bytes()).items():
                    if file_digest(Path(name)) == checksum:
                        registry.add_file(Path(name))
    return registry


def _note(folder: Path, title: str) -> Path:
    # In the user's own cache: a leaderboard may come from anyone, so it must never name code to run.
    return cache_root() / "task_files" / f"{digest(str(folder.resolve()), title)[:24]}.json"
