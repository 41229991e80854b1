"""A leaderboard as Markdown, CSV or LaTeX, with all that a reader needs to weigh each figure."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from harness.api.errors import unknown
from harness.results.leaderboard import read_leaderboard
from harness.results.schema import Entry, TaskBoard
from harness.results.selecting import selected
from harness.tables.writing import delimited_lines, printable

FORMATS = ("table", "markdown", "csv", "latex")
TIE = "The best entry, or one that a paired test cannot tell from it."
_FACTS = (
    *("task", "id", "system", "label", "supervised", "shortened", "in_sample", "external", "tied_with_best"),
    *("precision", "seeds", "published_in", "note", "command", "interval_low", "interval_high"),
)
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"},
}


def format_leaderboard(
    folder: str | Path = "results",
    format: str = "markdown",
    *,
    task: str | None = None,
    select: Sequence[str] = (),
) -> str:
    """As `markdown`, `csv` or `latex`. `select` keeps the entries with those systems, labels or ids."""
    boards = selected(read_leaderboard(folder), task, [select] if isinstance(select, str) else select)
    if format == "csv":
        return _csv(boards)
    if format not in (writers := {"markdown": _markdown, "latex": _latex}):
        raise unknown("format", format, FORMATS[1:])
    return "\n\n".join("\n".join(writers[format](*item)) for item in boards.items()) + "\n"


def _cells(board: TaskBoard) -> tuple[list[str], list[list[str]], list[list[str]], list[str]]:
    """The heading, our rows, the published rows, and the notes."""
    metrics, measured = board.shown_metrics or [board.primary_metric], []

    for entry in board.entries:
        name = (
            entry.system
            + "*" * bool(entry.tied_with_best)
            + (f" ({more})" if (more := details(entry)) else "")
        )
        interval = primary_interval(entry, board.primary_metric)
        measured.append(
            [
                name,
                *figure_cells(metrics, entry.metrics, entry.spread),
                "{:.1f} to {:.1f}".format(*interval) if interval else "",
            ]
        )
    published = [
        [f"{paper.name}, published ({paper.source})", *figure_cells(metrics, paper.metrics, {}), ""]
        for paper in board.published
    ]
    notes = [
        *([f"* {TIE}"] if any(entry.tied_with_best for entry in board.entries) else []),
        *(
            ["± is the standard deviation over seeds."]
            if any(entry.spread for entry in board.entries)
            else []
        ),
        *dict.fromkeys(
            f"{entry.system} is shortened: {entry.shortened}." for entry in board.entries if entry.shortened
        ),
        *(f"{paper.name}: {paper.note}" for paper in board.published if paper.note),
    ]
    return ["System", *metrics, f"95% interval of {board.primary_metric}"], measured, published, notes


def _markdown(title: str, board: TaskBoard) -> Iterator[str]:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))

    heading, measured, published, notes = _cells(board)
    yield f"### {escaped(title)}\n"
    for row in (heading, ["---", *["---:"] * (len(heading) - 1)], *measured, *published):
        yield f"| {' | '.join(map(escaped, row))} |"
    yield from (f"\n{escaped(note)}" for note in notes)


def _latex(title: str, board: TaskBoard) -> Iterator[str]:
    def escaped(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in _one_line(text))

    heading, measured, published, notes = _cells(board)
    yield "% It needs the package booktabs."
    yield from (
        r"\begin{table*}",
        r"\centering\small",
        rf"\begin{{tabular}}{{p{{0.34\linewidth}}{'r' * (len(heading) - 1)}}}",
    )
    for rule, rows in (
        (r"\toprule", [[*heading[:-1], "95% CI"]]),
        (r"\midrule", measured),
        (r"\midrule", published),
    ):
        yield from [rule, *(" & ".join(map(escaped, row)) + r" \\" for row in rows)] if rows else ()
    caption = " ".join([f"Results on {title}, with bootstrap intervals on {board.primary_metric}.", *notes])
    yield from (r"\bottomrule", r"\end{tabular}", rf"\caption{{{escaped(caption)}}}", r"\end{table*}")


def _csv(boards: Mapping[str, TaskBoard]) -> str:
    rows: list[dict[str, object]] = []
    for title, board in boards.items():
        for entry in board.entries:
            low, high = primary_interval(entry, board.primary_metric) or (None, None)
            own = {name: getattr(entry, name) for name in _FACTS if name in Entry.model_fields}
            rows.append(
                own
                | {"task": title, "interval_low": low, "interval_high": high}
                | _figures(entry.metrics)
                | _figures(entry.spread, "_spread")
            )
        rows += [
            {"task": title, "system": p.name, "published_in": p.source, "note": p.note, **_figures(p.metrics)}
            for p in board.published
        ]
    return "".join(delimited_lines(rows, list(dict.fromkeys(chain(_FACTS, *rows))), ","))


def _figures(metrics: Mapping[str, float], suffix: str = "") -> dict[str, float]:
    """A metric such as `precision` must not take a fact's column."""
    return {"metric_" * (name in _FACTS) + name + suffix: value for name, value in metrics.items()}


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def figure_cells(
    metrics: Sequence[str], values: Mapping[str, float], spread: Mapping[str, float], sign: str = " ± "
) -> list[str]:
    return [
        (f"{values[name]:.2f}" if name in values else "")
        + (f"{sign}{spread[name]:.2f}" if name in spread else "")
        for name in metrics
    ]


def primary_interval(entry: Entry, metric: str) -> tuple[float, float] | None:
    return entry.intervals.get(metric, entry.runs[0].interval if len(entry.runs) == 1 else None)


def details(entry: Entry) -> str:
    """What tells this entry from others of the same system, and which compressor it had."""
    named = [key for key in entry.settings if key == "compressor" or key in entry.changed_settings]
    details = [
        entry.label if entry.label != entry.system else None,
        *(f"{key}={entry.settings[key]}" for key in named),
        entry.precision if entry.precision not in ("fp32", "unknown") else None,
        "predicted elsewhere" if entry.external else None,
        "seeds " + ",".join(map(str, entry.seeds)) if entry.seeds != [0] else None,
        "supervised" if entry.supervised else None,
        "in-sample and not ranked" if entry.in_sample else None,
        "shortened" if entry.shortened else None,
    ]
    return ", ".join(filter(None, details))
