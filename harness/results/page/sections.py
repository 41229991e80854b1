"""What the page shows of each task."""

import logging
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from harness.api.errors import UsageError
from harness.api.kinds import Kind
from harness.api.scores import Published
from harness.api.spans import Span, character_mask
from harness.api.tasks import ComparableTask, Flip, Task, flips_between
from harness.results.formats import (
    DAGGER,
    TIE,
    caveat_notes,
    details,
    marks,
    primary_interval,
    published_notes,
)
from harness.results.glossary import Glossary
from harness.results.page import charts
from harness.results.schema import Entry, TaskBoard
from harness.results.standings import evidence_of, saved_rows

log = logging.getLogger(__name__)

_FLIPS = 4
PRETRAINED = "‡"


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
        """With what tells it from the others of its system, and a dagger if a caveat is about it."""
        namesakes = [e for e in self.board.entries if (e.system, e.label) == (entry.system, entry.label)]
        traits = _traits(entry)
        differing = [
            words for key, words in traits.items() if any(_traits(e).get(key) != words for e in namesakes)
        ]
        alike = [other for other in namesakes if _traits(other) == traits]
        differing += [f"run {alike.index(entry) + 1}"] * (len(alike) > 1)
        details = ", ".join(filter(None, [None if entry.label == entry.system else entry.label, *differing]))
        return entry.system + DAGGER * bool(self.board.caveats_on(entry)) + f" ({details})" * bool(details)

    def best_published(self) -> tuple[Published, str, float] | None:
        """The best system of a paper, on the first metric that one of ours has too, and our best on that."""
        ours = [entry for entry in self.board.entries if not entry.in_sample]
        for metric in dict.fromkeys([*self.board.columns, *(name for e in ours for name in e.metrics)]):
            papers = [p for p in self.board.published if metric in p.metrics and not p.is_human]
            if papers and (figures := [entry.metrics[metric] for entry in ours if metric in entry.metrics]):
                return max(papers, key=lambda paper: paper.metrics[metric]), metric, max(figures)
        return None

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
                        self.name(entry),
                        sorted((point[setting], point[metric]) for point in sweep),
                        entry.system,
                    )
                    for entry, sweep in swept
                    if {setting, metric} <= sweep[0].keys()
                ]
                yield from [(setting, metric, charts.plot(series))] if series else ()

    def speed(self) -> charts.Plot | None:
        series = [
            charts.Series(
                self.name(entry) + PRETRAINED * _came_trained(entry),
                [(_seconds(entry), entry.metrics[self.board.primary_metric])],
                entry.system,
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
    helpers |= {"marks": marks, "caveat_notes": caveat_notes, "wrap": textwrap.wrap, "PRETRAINED": PRETRAINED}
    systems = dict.fromkeys(entry.system for section in sections for entry in section.board.entries)
    # By the golden angle, so that neighbours in a ranking differ most.
    hues = {system: round(215 + 137.5 * number) % 360 for number, system in enumerate(systems)}
    return render(
        Path(__file__).with_name("page.html"), sections=sections, text=text, tie=TIE, hues=hues, **helpers
    )


def render(template: Path, **values: object) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(template.parent)
    jinja = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return jinja.get_template(template.name).render(values)


def _traits(entry: Entry) -> dict[str, str]:
    """In words, by what they are of."""
    settings = {key: f"{key}={entry.settings.get(key)}" for key in entry.changed_settings}
    seeds = f"seed{'s' * (len(entry.seeds) > 1)} {','.join(map(str, entry.seeds))}"
    return settings | {"precision": entry.precision, "seeds": seeds}


def _came_trained(entry: Entry) -> bool:
    """Its time then leaves out the training."""
    is_shipped = any(
        part.provenance.get("model") == "shipped" or part.kind == "bundle" for part in entry.components
    )
    return is_shipped or (entry.supervised and bool(entry.settings.get("model")))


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
