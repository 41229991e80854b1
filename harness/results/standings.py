"""Each entry's intervals, and whether it can be told from the best."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.api.scores import Evidence
from harness.api.tasks import ComparableTask, Task
from harness.results.predictions import read_rows
from harness.results.schema import Entry, TaskBoard
from harness.statistics.resampling import LEVEL, can_tell, holm, intervals, p_values

log = logging.getLogger(__name__)


def saved_rows(folder: Path, entry: Entry) -> list[list[Row]]:
    """An entry's predictions, seed by seed."""
    if entry.predictions is None or not (folder / entry.predictions).is_file():
        raise UsageError(f"The predictions of {entry.system} {entry.id} are missing from {folder}.")
    rows = read_rows(folder / entry.predictions)
    return [[row for row in rows if row["seed"] == seed] for seed in entry.seeds]


def evidence_of(task: ComparableTask, rows: Sequence[Row], board: TaskBoard) -> Evidence:
    evidence = task.evidence(rows, "test")
    if np.ndim(evidence.units) != 2 or board.primary_metric not in evidence.measure(
        np.sum(evidence.units, 0)
    ):
        raise UsageError(
            "The task's evidence needs units of the shape (units, columns), "
            f"and a measure that gives {board.primary_metric}."
        )
    return evidence


def mark_standings(folder: Path, board: TaskBoard, task: Task) -> None:
    """Fill in `intervals` and `tied_with_best` on a ranked board."""
    if not isinstance(task, ComparableTask):
        return
    known: list[tuple[Entry, list[Evidence]]] = []
    for entry in board.entries:
        entry.tied_with_best = None
        try:
            seeds = [evidence_of(task, rows, board) for rows in saved_rows(folder, entry)]
        except (OSError, UsageError) as error:
            log.warning("%s %s is left out of the tests for ties. %s", entry.system, entry.id, error)
            continue
        entry.intervals = intervals(seeds)
        if not entry.in_sample:
            known.append((entry, seeds))
    if len(known) < 2 or known[0][0] is not board.entries[0]:
        return
    (best, its_seeds), *others = known
    if not can_tell(its_seeds[0], len(others)):
        log.warning(
            "%s has too few topics or items to tell entries apart, so no ties are marked.", task.info.name
        )
        return
    corrected = holm([p_values(its_seeds, seeds)[board.primary_metric] for _, seeds in others])
    best.tied_with_best = True
    for (entry, _), p_value in zip(others, corrected, strict=True):
        entry.tied_with_best = p_value >= LEVEL
