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
from harness.api.kinds import Kind
from harness.api.spans import Span, character_mask
from harness.api.tasks import ComparableTask, Flip, Task, flips_between
from harness.results.formats import TIE, details, primary_interval, published_notes
from harness.results.glossary import Glossary
from harness.results.page import charts
from harness.results.schema import Entry, TaskBoard
from harness.results.standings import evidence_of, saved_rows

log = logging.getLogger(__name__)

_FLIPS = 4


@dataclass(frozen=True)
class Section:
    title: str
    board: TaskBoard
    folder: Path
    task: Task | None
    """None if its corpus is not here, or is not to be shown."""
    kind: Kind
    baseline: str | None
    """The system that one with a compressor is set against."""

    def name(self, entry: Entry) -> str:
        """As short as tells it from the others."""
        same_system = [other for other in self.board.entries if other.system == entry.system]
        if entry.label or len(same_system) == 1:
            return entry.label or entry.system
        is_distinct = sum(other.precision == entry.precision for other in same_system) == 1
        return f"{entry.system} {entry.precision if is_distinct else entry.id}"

    def folds(self) -> list[tuple[str, list[float]]]:
        metric = self.board.primary_metric
        by_entry = [
            (other, zip(*(run.folds for run in other.runs), strict=True)) for other in self.board.entries
        ]
        found = [
            (self.name(e), [fmean(s.get(metric, 0) for s in seeds) for seeds in folds])
            for e, folds in by_entry
        ]
        return [row for row in found if row[1]]

    def sweeps(self) -> Iterator[tuple[str, str, charts.Plot]]:
        """For each setting that was tuned: the first two metrics that were kept for each of its values."""
        swept: list[tuple[Entry, Any]] = [
            (entry, sweep) for entry in self.board.entries if (sweep := entry.runs[0].details.get("sweep"))
        ]
        metrics = dict.fromkeys(name for entry, sweep in swept for name in sweep[0] if name in entry.metrics)
        for setting in dict.fromkeys(next(iter(sweep[0])) for _, sweep in swept):
            for metric in [*metrics][:2]:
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
        entries = [entry for entry in self.board.entries if self._rows(entry)]
        compressing = [entry for entry in entries if entry.settings.get("compressor")]
        plain = [entry for entry in entries if entry.system == self.baseline] or [
            e for e in entries if e not in compressing
        ]
        compared = [*compressing[:1], *plain[:1]] if compressing and plain else entries[:2]
        if len(compared) == 2:
            for right, wrong in (compared, compared[::-1]):
                flips = flips_between(self.task, self._rows(right), self._rows(wrong))
                if won := [flip for flip in flips if flip.first_is_right]:
                    yield self.name(right), self.name(wrong), len(won), won[:_FLIPS]

    def view(self) -> str:
        """What the kind shows of the best entry, as HTML."""
        rows = self._rows(best := self.board.entries[0])
        return self.kind.page(self.task, self.name(best), rows) if self.kind.page and rows else ""

    def _rows(self, entry: Entry) -> Sequence[Any]:
        return self._intact_rows.get(entry.id, ())

    @cached_property
    def _intact_rows(self) -> dict[str, Sequence[Any]]:
        found: dict[str, Sequence[Any]] = {}
        if isinstance(self.task, ComparableTask):
            for entry in self.board.entries:
                try:
                    evidence_of(self.task, rows := saved_rows(self.folder, entry)[0], self.board)
                    found[entry.id] = rows
                except UsageError as error:
                    log.warning(
                        "%s %s gives no examples on %s. %s", entry.system, entry.id, self.title, error
                    )
        return found


def page(sections: Sequence[Section], glossary: Glossary, *, text: bool) -> str:
    helpers = {"charts": charts, "details": details, "interval_of": primary_interval, "runs_of": _runs}
    helpers |= {"metric_of": glossary.metric, "published_notes": published_notes}
    return render(Path(__file__).with_name("page.html"), sections=sections, text=text, tie=TIE, **helpers)


def render(template: Path, **values: object) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(template.parent)
    jinja = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return jinja.get_template(template.name).render(values)


def _seconds(entry: Entry) -> float:
    """As if it had run alone."""
    timings = [run.timings for run in entry.runs]
    return max(fmean(t.total_seconds - t.loading_seconds + (t.borrowed_seconds or 0) for t in timings), 0.01)


def _runs(text: str, kept: Sequence[Span]) -> list[tuple[str, bool]]:
    """The text in pieces, each kept or not."""
    masked = zip(text, character_mask(kept, len(text)).tolist(), strict=True)
    return [
        ("".join(character for character, _ in run), is_kept)
        for is_kept, run in groupby(masked, lambda item: item[1])
    ]
