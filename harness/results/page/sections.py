"""What the page shows of each task."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from harness.api.errors import UsageError
from harness.api.spans import Span, character_mask
from harness.api.tasks import ComparableTask, Flip, Task
from harness.commands.edit import task_of
from harness.kinds.structure.task import StructureTask
from harness.results.formats import TIE
from harness.results.leaderboard import read_leaderboard
from harness.results.page import charts
from harness.results.schema import Entry, TaskBoard
from harness.results.standings import saved_rows
from harness.results.table import details, primary_interval
from harness.storage.atomic import write_atomically
from harness.tables.columns import whole_characters

log = logging.getLogger(__name__)

_FLIPS, _GRAPHS = 4, 5
_LEGIBLE = range(3, 9)
"""Counts of propositions."""


def report(folder: str | Path = "results", *, data: str | Path | None = None, text: bool = True) -> Path:
    """Write `report.html` beside a leaderboard. Without `text`, it holds nothing of any corpus."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    boards = {title: board for title, board in read_leaderboard(folder).tasks.items() if board.entries}
    sections = [
        _Section(title, board, Path(folder), task_of(title, board, data) if text else None)
        for title, board in sorted(boards.items(), key=lambda each: -len(each[1].entries))
    ]
    for each in sections:
        if text and each.task is None:
            log.warning("The corpus of %s is not here, so its examples are left out. See --data.", each.title)
    templates = Environment(
        loader=PackageLoader("harness.results.page", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    helpers = {
        "charts": charts,
        "details": details,
        "interval_of": primary_interval,
        "runs_of": _runs,
        "tie": TIE,
    }
    page = templates.get_template("page.html").render(sections=sections, text=text, **helpers)
    write_atomically(path := Path(folder) / "report.html", whole_characters(page))
    return path


@dataclass(frozen=True)
class _Section:
    title: str
    board: TaskBoard
    folder: Path
    task: Task | None

    def name(self, entry: Entry) -> str:
        """As short as tells it from the others."""
        twins = [each for each in self.board.entries if each.system == entry.system]
        if entry.label or len(twins) == 1:
            return entry.label or entry.system
        is_distinct = sum(each.precision == entry.precision for each in twins) == 1
        return f"{entry.system} {entry.precision if is_distinct else entry.id}"

    def folds(self) -> list[tuple[str, list[float]]]:
        metric = self.board.primary_metric
        by_entry = [
            (each, zip(*(run.folds for run in each.runs), strict=True)) for each in self.board.entries
        ]
        found = [
            (self.name(e), [fmean(s.get(metric, 0) for s in seeds) for seeds in folds])
            for e, folds in by_entry
        ]
        return [each for each in found if each[1]]

    def sweeps(self) -> Iterator[tuple[str, str, charts.Plot]]:
        """For each setting that was tuned: the primary metric, and AUC, at each of its values."""
        swept: list[tuple[Entry, Any]] = [
            (entry, sweep) for entry in self.board.entries if (sweep := entry.runs[0].details.get("sweep"))
        ]
        for setting in dict.fromkeys(next(iter(sweep[0])) for _, sweep in swept):
            for metric in (self.board.primary_metric, "auc"):
                series = [
                    charts.Series(
                        self.name(entry), sorted((point[setting], point[metric]) for point in sweep)
                    )
                    for entry, sweep in swept
                    if {setting, metric} <= sweep[0].keys()
                ]
                yield from [(setting, metric, charts.plot(series))] if series else ()

    def speed(self) -> charts.Plot | None:
        series = [
            charts.Series(
                self.name(entry),
                [(_seconds(entry), entry.metrics[self.board.primary_metric])],
                hollow=entry.runs[0].timings.borrowed_seconds is None,
            )
            for entry in self.board.entries
            if not entry.external
        ]
        return charts.plot(series, logarithmic=True) if series else None

    def flips(self) -> Iterator[tuple[str, str, int, list[Flip]]]:
        """Who was right, who was wrong, how often, and the first such items."""
        entries = [each for each in self.board.entries if self._rows(each)]
        if not isinstance(self.task, ComparableTask):
            return
        compressing = [each for each in entries if each.settings.get("compressor")]
        plain = [each for each in entries if each.system == "bert_mean"] or [
            e for e in entries if e not in compressing
        ]
        rivals = [*compressing[:1], *plain[:1]] if compressing and plain else entries[:2]
        if len(rivals) == 2:
            for right, wrong in (rivals, rivals[::-1]):
                flips = self.task.flips(self._rows(right), self._rows(wrong))
                if won := [flip for flip in flips if flip.first_is_right]:
                    yield self.name(right), self.name(wrong), len(won), won[:_FLIPS]

    def graphs(self) -> list[Any]:
        """Gold and predicted, for the best entry. They are the first that are legible, and not the best."""
        if not (isinstance(self.task, StructureTask) and (rows := self._rows(self.board.entries[0]))):
            return []
        both = self.task.beside_gold(rows)
        return ([each for each in both if each[0].links and len(each[0].propositions) in _LEGIBLE] or both)[
            :_GRAPHS
        ]

    def _rows(self, entry: Entry) -> Sequence[Any]:
        return self._intact_rows.get(entry.id, ())

    @cached_property
    def _intact_rows(self) -> dict[str, Sequence[Any]]:
        found: dict[str, Sequence[Any]] = {}
        if isinstance(self.task, ComparableTask):
            for entry in self.board.entries:
                try:
                    self.task.evidence(rows := saved_rows(self.folder, entry)[0], "test")
                    found[entry.id] = rows
                except UsageError as error:
                    log.warning(
                        "%s %s gives no examples on %s. %s", entry.system, entry.id, self.title, error
                    )
        return found


def _seconds(entry: Entry) -> float:
    """As if it had run alone."""
    timings = [run.timings for run in entry.runs]
    return max(fmean(t.total_seconds - t.loading_seconds + (t.borrowed_seconds or 0) for t in timings), 0.01)


def _runs(text: str, kept: Sequence[Span]) -> list[tuple[str, bool]]:
    """The text in pieces, each kept or not."""
    marked = zip(text, character_mask(kept, len(text)).tolist(), strict=True)
    return [
        ("".join(each for each, _ in run), is_kept) for is_kept, run in groupby(marked, lambda each: each[1])
    ]
