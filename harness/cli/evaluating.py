"""The commands that make and read a leaderboard."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.api.errors import LoadError, UsageError, unknown
from harness.cli.common import (
    Columns,
    Data,
    Device,
    Encoding,
    Exporter,
    Header,
    Label,
    Out,
    Plugins,
    Precision,
    Ray,
    Set,
    Sheet,
    Task,
    clear_errors,
    echo,
    parse_settings,
)
from harness.results.formats import FORMATS
from harness.results.selecting import selected

log = logging.getLogger(__name__)

app = typer.Typer()

Folder = Annotated[Path, typer.Argument(metavar="[DIR]")]


@app.command()
def run(
    plugins: Annotated[
        str, typer.Option(help="Systems, plugin files, trained folders or bundles, separated by commas.")
    ] = "",
    task: Task = None,
    data: Data = None,
    out: Out = Path("results"),
    settings: Set = None,
    seeds: Annotated[str, typer.Option(help="Seeds to average over, separated by commas.")] = "0",
    name: Annotated[str | None, typer.Option(help="A label for the entries.")] = None,
    split: Annotated[
        str, typer.Option(help="test, or dev to try things and leave the leaderboard alone.")
    ] = "test",
    device: Device = "auto",
    precision: Precision = "fp32",
    fresh: Annotated[bool, typer.Option("--fresh", help="Predict again, though a result is cached.")] = False,
    predictions: Annotated[
        Path | None, typer.Option(help="Score this file, made elsewhere, under --name.")
    ] = None,
    ray: Ray = None,
    exporter: Exporter = None,
    columns: Columns = None,
    label: Label = None,
    header: Header = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Evaluate systems and add them to the leaderboard."""
    from harness.cli import display

    with clear_errors():
        result = harness.run(
            plugins,
            task=task,
            data=data,
            out=out,
            settings=parse_settings(settings),
            seeds=_parse_seeds(seeds),
            name=name,
            split=split,
            device=device,
            precision=precision,
            fresh=fresh,
            predictions=predictions,
            ray=ray,
            exporter=exporter,
            columns=columns,
            label=label,
            header=header,
            sheet=sheet,
            encoding=encoding,
        )
    for title, board in result.tasks.items():
        if split == "dev":
            # Published figures are test figures.
            title, board = f"{title}, dev split (not saved)", board.model_copy(update={"published": []})
        display.show(display.board_table(title, board))
    if result.tasks and split == "test":
        log.info("Saved in %s", out / "leaderboard.json")
    if result.failures:
        only_mistakes = all(isinstance(error, LoadError | UsageError) for error in result.failures.values())
        raise typer.Exit(2 if only_mistakes and not result.tasks else 1)


@app.command()
def leaderboard(
    folder: Folder = Path("results"),
    format: Annotated[str, typer.Option(help="table, markdown, csv or latex.")] = "table",
    task: Annotated[str | None, typer.Option(help="Only this task.")] = None,
    select: Annotated[
        str, typer.Option(help="Show only these systems, labels or ids, separated by commas.")
    ] = "",
    remove: Annotated[list[str] | None, typer.Option(help="Delete this entry and its predictions.")] = None,
    merge: Annotated[list[Path] | None, typer.Option(help="Add the entries of this results folder.")] = None,
    data: Data = None,
) -> None:
    """Show a leaderboard, remove entries from it, or merge others into it."""
    from harness.cli import display

    with clear_errors():
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        if (merge and (task or select or remove)) or (remove and select):
            raise UsageError("--merge takes whole folders, and --remove only --task. Do one thing at a time.")
        if merge:
            harness.merge_results(merge, out=folder, data=data)
        if remove:
            for entry in harness.remove_entries(remove, out=folder, task=task, data=data):
                log.info("Removed %s %s", entry.system, entry.id)
            if task not in harness.read_leaderboard(folder).tasks:
                task = None
        boards = harness.read_leaderboard(folder).tasks.values()
        # A comma may be part of a label.
        is_whole = any(board.named(select) for board in boards)
        names = [select] if is_whole else [name.strip() for name in select.split(",") if name.strip()]
        if format != "table":
            return echo(harness.format_leaderboard(folder, format, task=task, select=names), end="")
        for title, board in selected(harness.read_leaderboard(folder), task, names).items():
            display.show(display.board_table(title, board))
    return None


@app.command()
def report(
    folder: Folder = Path("results"),
    data: Data = None,
    text: Annotated[bool, typer.Option(help="--no-text leaves corpus text out, for publishing.")] = True,
    plugins: Plugins = "",
) -> None:
    """Write the leaderboard as one HTML file, DIR/report.html."""
    with clear_errors():
        log.info("Saved in %s", harness.report(folder, data=data, text=text, plugins=plugins))


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="A system, label or id.")],
    second: Annotated[str, typer.Argument(metavar="B")],
    task: Annotated[str | None, typer.Option(help="Needed if both stand under several.")] = None,
    out: Out = Path("results"),
    data: Data = None,
    flips: Annotated[int, typer.Option(min=0, help="How many flipped items to show each way.")] = 5,
    plugins: Plugins = "",
) -> None:
    """Test whether two entries differ, and show where."""
    from harness.cli import display

    with clear_errors():
        comparison = harness.compare(first, second, task=task, out=out, data=data, plugins=plugins)
    display.show(*display.comparison_parts(comparison, flips))


@app.command()
def reproduce(
    paper: Annotated[str, typer.Argument(help="One of those that `harness plugins` lists.")],
    preset: Annotated[str, typer.Option(help="default, a budget for two cores, or paper.")] = "default",
    data: Data = None,
    out: Out = Path("results"),
    settings: Set = None,
    device: Device = "auto",
    precision: Precision = "fp32",
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say how long it takes.")] = False,
) -> None:
    """Rebuild a paper's results table, and show ours beside it."""
    from harness.cli import display

    with clear_errors():
        found = harness.reproduce(
            paper,
            preset=preset,
            data=data,
            out=out,
            settings=parse_settings(settings),
            device=device,
            precision=precision,
            estimate_only=estimate,
        )
    if found.rows:
        display.show(display.reproduction_table(found))
    if not all(row.ours for row in found.rows):
        raise typer.Exit(1)


def _parse_seeds(text: str) -> list[int]:
    try:
        return [int(seed) for seed in text.split(",")]
    except ValueError:
        raise UsageError(f"--seeds takes whole numbers, such as 0,1,2, not '{text}'.") from None
