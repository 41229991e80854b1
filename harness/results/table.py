"""A task's leaderboard as a terminal table, with the published figures beside ours."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from harness.results.schema import Entry, TaskBoard


def figure_table(title: str, subject: str, *figures: str) -> Table:
    """An empty table with a column of names, and columns of numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1), caption_justify="left")
    table.title, table.title_justify = Text(title), "left"
    table.add_column(Text(subject), overflow="fold")
    for heading in figures:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    return table


def board_table(title: str, board: TaskBoard) -> Table:
    metrics = board.shown_metrics or [board.primary_metric]
    table = figure_table(title, "system", *metrics, "95% CI")
    if any(entry.tied_with_best for entry in board.entries):
        table.caption = "* The leaderboard's best entry, or one that cannot be told from it"
    # Every cell is a Text, so that rich reads no markup in labels and settings.
    for entry in board.entries:
        mark = "*" if entry.tied_with_best else ""
        name = Text.assemble((entry.system + mark, "bold"), f" {entry.id}\n", (details(entry), "dim"))
        name.rstrip()
        table.add_row(name, *_figures(entry.metrics, metrics, entry.spread), _interval(entry, metrics[0]))
    if board.published:
        table.add_section()
        table.add_row(Text("Published", "bold"))
    for paper in board.published:
        table.add_row(Text(paper.name), *_figures(paper.metrics, metrics, {}))
    return table


def _figures(values: Mapping[str, float], metrics: Sequence[str], spread: Mapping[str, float]) -> list[str]:
    return [
        (f"{values[name]:.2f}" if name in values else "")
        + (f"\n±{spread[name]:.2f}" if name in spread else "")
        for name in metrics
    ]


def primary_interval(entry: Entry, metric: str) -> tuple[float, float] | None:
    return entry.intervals.get(metric, entry.runs[0].interval if len(entry.runs) == 1 else None)


def _interval(entry: Entry, metric: str) -> str:
    return "{:.1f}-{:.1f}".format(*interval) if (interval := primary_interval(entry, metric)) else ""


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
