"""Two entries of a leaderboard, side by side."""

import logging
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.tasks import ComparableTask, Flip, flips_between
from harness.engine.selection import Items
from harness.engine.tasks import load_task, reading_of, registry_for
from harness.results.leaderboard import read_leaderboard
from harness.results.schema import Entry, TaskBoard
from harness.results.selecting import only_match, selected
from harness.results.standings import evidence_of, saved_rows
from harness.statistics.resampling import Interval, can_tell, intervals, p_values
from harness.storage.downloads import data_folder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Difference:
    """The first entry's score less the second's."""

    value: float
    interval: Interval | None
    p_value: float


@dataclass(frozen=True)
class Comparison:
    task: str
    first: Entry
    second: Entry
    differences: dict[str, Difference]
    """By metric, the primary one first."""
    flips: list[Flip]
    """The items that one got right and the other wrong, in each entry's first seed."""


def compare(
    first: str,
    second: str,
    *,
    task: str | None = None,
    out: str | Path = "results",
    data: str | Path | None = None,
    plugins: Items = (),
) -> Comparison:
    """Compare two entries, each named by its system, label or id, from their saved predictions.

    `plugins` names the plugin file that has the task, if it was run elsewhere or has changed since.
    """
    boards = selected(read_leaderboard(out), [task] if task else [], [first, second])
    task = task or _shared_task(boards, first, second)
    one, other = (only_match(name, boards[task].named(name)) for name in (first, second))
    if not (registry := registry_for(Path(out), [task], plugins)).has("task", task.partition(":")[0]):
        raise UsageError(
            f"No plugin here has the task '{task}'. If a plugin file has, name it with --plugins."
        )
    scorer = load_task(registry, task, data_folder(data), reading_of(registry, task, boards[task])).task
    if scorer.info.fingerprint != one.corpus_fingerprint:
        raise UsageError(f"The entries under '{task}' come from another corpus. Name it with --data.")
    if not isinstance(scorer, ComparableTask):
        raise UsageError(f"The task '{task}' has no statistics, as it lacks the method `evidence`.")

    rows = [saved_rows(Path(out), entry) for entry in (one, other)]
    first_evidence, second_evidence = (
        [evidence_of(scorer, seed, boards[task]) for seed in seeds] for seeds in rows
    )
    if not can_tell(first_evidence[0]):
        log.warning("%s has too few topics or items for any difference to be significant.", task)
    bounds = intervals(first_evidence, less=second_evidence)
    differences = {
        name: Difference(one.metrics[name] - other.metrics[name], bounds.get(name), p_value)
        for name, p_value in p_values(first_evidence, second_evidence).items()
        if name in one.metrics and name in other.metrics
    }
    return Comparison(task, one, other, differences, flips_between(scorer, rows[0][0], rows[1][0]))


def _shared_task(boards: dict[str, TaskBoard], first: str, second: str) -> str:
    tasks = [task for task, board in boards.items() if board.named(first) and board.named(second)]
    if not tasks:
        raise UsageError(f"'{first}' and '{second}' have no task in common.")
    if len(tasks) > 1:
        raise UsageError(f"Both stand under {' and '.join(tasks)}. Choose one with --task.")
    return tasks[0]
