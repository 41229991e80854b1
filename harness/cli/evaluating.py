"""The commands that make and read a leaderboard."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console, Group

import harness
from harness.cli.common import Data, Device, Out, Precision, Set, Task, clear_errors, parse_settings
from harness.errors import LoadError, UsageError
from harness.results.table import board_table, reproduction_table
from harness.statistics.display import comparison_parts

log = logging.getLogger(__name__)

app = typer.Typer()


@app.command()
def run(
    plugins: Annotated[
        str, typer.Option(help="Systems, plugin files, trained folders or bundles, separated by commas.")
    ],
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
) -> None:
    """Evaluate systems and add them to the leaderboard."""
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
        )
    for title, board in result.tasks.items():
        if split == "dev":
            # Published figures are test figures.
            title, board = f"{title}, dev split (not saved)", board.model_copy(update={"published": []})
        Console().print(board_table(title, board))
    if result.tasks and split == "test":
        log.info("Saved in %s", out / "leaderboard.json")
    if result.failures:
        only_mistakes = all(isinstance(error, LoadError | UsageError) for error in result.failures.values())
        raise typer.Exit(2 if only_mistakes and not result.tasks else 1)


@app.command()
def leaderboard(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("results")) -> None:
    """Show a leaderboard."""
    with clear_errors():
        for title, board in harness.read_leaderboard(folder).tasks.items():
            Console().print(board_table(title, board))


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="A system, label or id.")],
    second: Annotated[str, typer.Argument(metavar="B")],
    task: Annotated[str | None, typer.Option(help="Needed if both stand under several.")] = None,
    out: Out = Path("results"),
    data: Data = None,
    flips: Annotated[int, typer.Option(min=0, help="How many flipped items to show each way.")] = 5,
) -> None:
    """Test whether two entries differ, and show where."""
    with clear_errors():
        comparison = harness.compare(first, second, task=task, out=out, data=data)
    Console().print(Group(*comparison_parts(comparison, flips)))


@app.command()
def reproduce(
    paper: Annotated[str, typer.Argument(help="reweighting or plba.")],
    preset: Annotated[str, typer.Option(help="default, a budget for two cores, or paper.")] = "default",
    data: Data = None,
    out: Out = Path("results"),
    settings: Set = None,
    device: Device = "auto",
    precision: Precision = "fp32",
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say how long it takes.")] = False,
) -> None:
    """Rebuild a paper's results table, and show ours beside it."""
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
        Console().print(reproduction_table(found))
    if not all(row.ours for row in found.rows):
        raise typer.Exit(1)


def _parse_seeds(text: str) -> list[int]:
    try:
        return [int(seed) for seed in text.split(",")]
    except ValueError:
        raise UsageError(f"--seeds takes whole numbers, such as 0,1,2, not '{text}'.") from None
