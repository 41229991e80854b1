"""A task's leaderboard as a terminal table, with the published figures beside ours."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from harness.results.schema import Entry, TaskBoard


def board_table(title: str, board: TaskBoard) -> Table:
    metrics = board.shown_metrics or [board.primary_metric]
    table = Table(
        title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1)
    )
    table.add_column("system", overflow="fold")
    for heading in (*metrics, "95% CI"):
        table.add_column(Text(heading), justify="right", no_wrap=True)
    # Every cell is a Text, so that rich reads no markup in labels and settings.
    for entry in board.entries:
        name = Text.assemble((entry.system, "bold"), f" {entry.id}\n", (_details(entry), "dim"))
        name.rstrip()
        table.add_row(name, *_figures(entry.metrics, metrics, entry.spread), _interval(entry))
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


def _interval(entry: Entry) -> str:
    match entry.runs:
        case [run] if run.interval:
            return "{:.1f}-{:.1f}".format(*run.interval)
    return ""


def _details(entry: Entry) -> str:
    """What tells this entry from others of the same system, and which compressor it had."""
    named = [key for key in entry.settings if key == "compressor" or key in entry.changed_settings]
    details = [
        entry.label,
        *(f"{key}={entry.settings[key]}" for key in named),
        entry.precision if entry.precision != "fp32" else None,
        "seeds " + ",".join(map(str, entry.seeds)) if entry.seeds != [0] else None,
        "supervised" if entry.supervised else None,
        "shortened" if entry.shortened else None,
    ]
    return ", ".join(filter(None, details))
