"""One or more tasks as a table for a paper. It needs the package booktabs, and no other."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.api.errors import UsageError
from harness.api.scores import Metric, Published
from harness.results.formats import DAGGER, caveat_notes, one_line, primary_interval, unparsed
from harness.results.glossary import Glossary
from harness.results.schema import Entry, TaskBoard

_ESCAPES = {
    DAGGER: r"$^\dagger$",
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
}
_NOT_IN_A_LABEL = re.compile(r"[^A-Za-z0-9:._-]+")
_FLAGS = {
    "s": ("supervised", "Trained on the task's labels."),
    "r": ("shortened", "Trained for less time than in its paper."),
    "i": ("in_sample", "Trained or tuned on the test data, and not ranked."),
    "e": ("external", "Predicted outside the harness."),
}
_LONGEST_NAME, _MOST_ROOMY_COLUMNS = 28, 4
_ABSENT = "--"

Row = Mapping[str, Entry]
"""One system with one set of settings, by task."""


@dataclass(frozen=True)
class _Column:
    task: str
    board: TaskBoard
    name: str
    metric: Metric

    def cell(self, entry: Entry | None) -> str:
        if entry is None or self.name not in entry.metrics:
            return _ABSENT
        ranked = (
            e.metrics[self.name] for e in self.board.entries if self.name in e.metrics and not e.in_sample
        )
        figure = f"{entry.metrics[self.name]:.2f}"
        if self.metric.higher_is_better and not entry.in_sample and figure == f"{max(ranked):.2f}":
            figure = rf"\textbf{{{figure}}}"
        spread = entry.spread.get(self.name)
        tie = r"\rlap{$^*$}" if entry.tied_with_best and self.name == self.board.primary_metric else ""
        return figure + tie + (self._no_spread if spread is None else _spread(spread))

    @property
    def _no_spread(self) -> str:
        """Keeps a figure in line with those that have one."""
        has_any = any(self.name in entry.spread for entry in self.board.entries)
        return rf"\phantom{{{_spread(0)}}}" if has_any else ""

    def published(self, paper: Published) -> str:
        has_it = paper in self.board.published and self.name in paper.metrics
        return f"{paper.metrics[self.name]:.2f}{self._no_spread}" if has_it else _ABSENT


def latex(boards: Mapping[str, TaskBoard], glossary: Glossary, caption: str | None, label: str | None) -> str:
    """Several tasks stand side by side. One alone has a column for its primary metric's interval too."""
    if label and _NOT_IN_A_LABEL.search(label):
        raise UsageError(f"A LaTeX label takes letters, digits and :._- but not '{label}'.")
    columns = [_Column(t, b, name, glossary.metric(b, name)) for t, b in boards.items() for name in b.columns]
    primary = (
        next((c for c in columns if c.name == c.board.primary_metric), None) if len(boards) == 1 else None
    )
    rows, has_interval, after = _rows(boards), primary is not None, columns.index(primary or columns[0]) + 1
    papers = [
        p for b in boards.values() for p in b.published if any(c.published(p) != _ABSENT for c in columns)
    ]
    notes = [*dict.fromkeys(paper.note for paper in papers if paper.note)]

    def line(name: str, cells: Sequence[str], interval: str = "") -> list[str]:
        return [name, *cells[:after], *[interval] * has_interval, *cells[after:]]

    heading = line("System", [_stacked(column.metric.title) for column in columns], r"95\% CI")
    ours = [
        line(
            _name(row, rows) + _escaped(DAGGER) * any(boards[t].caveats_on(e) for t, e in row.items()),
            [c.cell(row.get(c.task)) for c in columns],
            _interval(row, primary),
        )
        for row in rows
    ]
    theirs = [line(_citation(paper, notes), [c.published(paper) for c in columns]) for paper in papers]
    caveats = dict.fromkeys(
        _escaped(f"{task}: " * (len(boards) > 1) + note)
        for task, board in boards.items()
        for note in caveat_notes(board)
    )
    is_narrow = all(len(cells[0]) <= _LONGEST_NAME for cells in (*ours, *theirs))
    is_crowded = len(heading) > 1 + _MOST_ROOMY_COLUMNS
    size = r"\footnotesize\setlength{\tabcolsep}{3pt}" if is_crowded else r"\small"
    names = "l" if is_narrow else rf"p{{{0.3 if is_crowded else 0.4}\linewidth}}"
    lines = [
        r"% It needs \usepackage{booktabs}.",
        r"\begin{table*}",
        rf"\centering{size}",
        rf"\begin{{tabular}}{{@{{}}{names}{'r' * (len(heading) - 1)}@{{}}}}",
        r"\toprule",
        *(_task_headings(boards) if len(boards) > 1 else ()),
        *_lines([heading], is_narrow),
        r"\midrule",
        *_lines(ours, is_narrow),
        *(
            [r"\midrule", rf"\multicolumn{{{len(heading)}}}{{@{{}}l}}{{\emph{{Published}}}} \\"]
            if theirs
            else []
        ),
        *_lines(theirs, is_narrow),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{' '.join([*_caption(caption, columns, rows, notes, has_interval), *caveats])}}}",
        rf"\label{{{label or _NOT_IN_A_LABEL.sub('-', 'tab:' + '-'.join(boards))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _rows(boards: Mapping[str, TaskBoard]) -> list[Row]:
    rows: list[tuple[object, dict[str, Entry]]] = []
    for task, board in boards.items():
        for entry in board.entries:
            key = (entry.system, entry.label, _traits(entry), entry.seeds)
            # Two entries of a task may differ only in what they loaded.
            if not (row := next((own for same, own in rows if same == key and task not in own), {})):
                rows.append((key, row))
            row[task] = entry
    return [row for _, row in rows]


def _traits(entry: Entry) -> dict[str, object]:
    return {key: entry.settings.get(key) for key in entry.changed_settings} | {"precision": entry.precision}


def _name(row: Row, rows: Sequence[Row]) -> str:
    """With its model, and the settings that tell it from its namesakes."""
    entry, *_ = entries = [*row.values()]
    namesakes = [
        e for other in rows for e in other.values() if (e.system, e.label) == (entry.system, entry.label)
    ]
    shown = [
        str(value) if key in ("model", "precision") else f"{key} {value}"
        for key, value in _traits(entry).items()
        if (key == "model" and not entry.label)
        or any(_traits(other).get(key) != value for other in namesakes)
    ]
    # One label may have been given to all the systems of a run.
    is_own = all(e.system == entry.system for other in rows for e in other.values() if e.label == entry.label)
    name = entry.label if entry.label and is_own else ", ".join(filter(None, [entry.system, entry.label]))
    flags = [letter for letter, (field, _) in _FLAGS.items() if any(getattr(e, field) for e in entries)]
    return _escaped(name + (f" ({', '.join(shown)})" if shown else "")) + _raised(",".join(flags))


def _citation(paper: Published, notes: Sequence[str]) -> str:
    number = str(notes.index(paper.note) + 1) if paper.note else ""
    return _escaped(f"{paper.name} ({paper.source})") + _raised(number)


def _interval(row: Row, column: _Column | None) -> str:
    interval = column and primary_interval(row[column.task], column.name)
    return "[{:.1f}, {:.1f}]".format(*interval) if interval else _ABSENT


def _task_headings(boards: Mapping[str, TaskBoard]) -> Iterator[str]:
    spans = [rf"\multicolumn{{{len(board.columns)}}}{{c}}{{{_escaped(t)}}}" for t, board in boards.items()]
    yield " & ".join(["", *spans]) + r" \\"
    last = 1
    for board in boards.values():
        yield rf"\cmidrule(l){{{last + 1}-{(last := last + len(board.columns))}}}"


def _lines(rows: Sequence[Sequence[str]], is_narrow: bool) -> list[str]:
    return [("" if is_narrow else r"\raggedright\hangindent=1em ") + " & ".join(row) + r" \\" for row in rows]


def _caption(
    given: str | None,
    columns: Sequence[_Column],
    rows: Sequence[Row],
    notes: Sequence[str],
    has_interval: bool,
) -> Iterator[str]:
    entries = [(task, entry) for row in rows for task, entry in row.items()]
    opening = _escaped(given or f"Results on {', '.join(dict.fromkeys(column.task for column in columns))}")
    yield opening if opening.endswith((".", "?", "!")) else f"{opening}."
    yield "The best of our figures in each column is bold."
    if has_interval:
        yield "The interval is by bootstrap."
    if counts := sorted({len(entry.seeds) for _, entry in entries if entry.spread}):
        yield rf"$\pm$ is the standard deviation over {' or '.join(map(str, counts))} seeds."
    if any("$^*$" in column.cell(row.get(column.task)) for column in columns for row in rows):
        yield r"$^*$The best entry, or not significantly worse"
        yield r"(paired permutation test, Holm-corrected, $p \geq 0.05$)."
    for letter, (field, meaning) in _FLAGS.items():
        yield from [_raised(letter) + meaning] * any(getattr(entry, field) for _, entry in entries)
    for task, entry in entries:
        yield from [_escaped(f"{entry.system} on {task}: {count}.")] if (count := unparsed(entry)) else ()
    yield from (_raised(str(number)) + _escaped(note) for number, note in enumerate(notes, 1))


def _spread(value: float) -> str:
    return rf"{{\scriptsize\ $\pm$\,{value:.2f}}}"


def _stacked(title: str) -> str:
    """A long heading takes two lines, so that it is not much wider than its figures."""
    first, space, last = title.rpartition(" ")
    return (
        rf"\shortstack[r]{{{_escaped(first)}\\{_escaped(last)}}}"
        if space and len(title) > 11
        else _escaped(title)
    )


def _raised(mark: str) -> str:
    return rf"\textsuperscript{{{mark}}}" if mark else ""


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in one_line(text))
