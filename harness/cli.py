"""The command line. Each command is a thin call into a public function."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

import harness
from harness.errors import HarnessError, LoadError, UsageError
from harness.registry import DISTRIBUTION
from harness.results.table import board_table, reproduction_table
from harness.statistics.display import comparison_parts

log = logging.getLogger(__name__)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

Task = Annotated[str | None, typer.Option(help="Default: the main task of the system's kind.")]
Data = Annotated[
    Path | None, typer.Option(help="A folder with one subfolder per corpus. Default: $HARNESS_DATA.")
]
Out = Annotated[Path, typer.Option(help="The folder of the leaderboard.")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="SYSTEM.KEY=VALUE", help="Change a setting.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Precision = Annotated[str, typer.Option(help="fp32, int8 for a CPU, or fp16 for a GPU.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"{DISTRIBUTION} {version(DISTRIBUTION)}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Evaluate argument-mining systems, and keep a leaderboard of them."""
    context.with_resource(_logging_to_stderr())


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
    with _clear_errors():
        result = harness.run(
            plugins,
            task=task,
            data=data,
            out=out,
            settings=_parse_settings(settings),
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
    with _clear_errors():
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
    with _clear_errors():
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
    with _clear_errors():
        found = harness.reproduce(
            paper,
            preset=preset,
            data=data,
            out=out,
            settings=_parse_settings(settings),
            device=device,
            precision=precision,
            estimate_only=estimate,
        )
    if found.rows:
        Console().print(reproduction_table(found))
    if not all(row.ours for row in found.rows):
        raise typer.Exit(1)


@app.command()
def train(
    system: str,
    out: Annotated[Path | None, typer.Option(help="A new folder. Default: one in the cache.")] = None,
    task: Task = None,
    data: Data = None,
    settings: Set = None,
    seed: int = 0,
    device: Device = "auto",
    precision: Precision = "fp32",
) -> None:
    """Train a system and save it in a folder."""
    with _clear_errors():
        changes = _parse_settings(settings)
        folder = harness.train(
            system,
            out=out,
            task=task,
            data=data,
            settings=changes,
            seed=seed,
            device=device,
            precision=precision,
        )
    log.info("Saved in %s", folder)


@app.command()
def export(
    system: Annotated[str, typer.Argument(help="A system, or a trained folder.")],
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    precision: Precision = "fp32",
    calibrate: Annotated[Path | None, typer.Option(help="Fit the threshold on these labelled pairs.")] = None,
    task: Annotated[str | None, typer.Option(help="Fit the threshold and alpha on its dev topics.")] = None,
    data: Data = None,
    settings: Set = None,
    device: Device = "auto",
) -> None:
    """Write a system as a bundle, which runs on ONNX Runtime without torch."""
    with _clear_errors():
        harness.export(
            system,
            out=out,
            precision=precision,
            calibrate=calibrate,
            task=task,
            data=data,
            settings=_parse_settings(settings),
            device=device,
        )
    log.info("Saved in %s", out)


@app.command()
def plugins() -> None:
    """List the installed systems, tasks and components."""
    table = _listing("kind", "name", "package", "description")
    for each in harness.list_plugins():
        about = [each.summary]
        if each.kind == "system":
            about.append(" ".join(f"{key}={'none' if value is None else value}" for key, value in each.value))
        table.add_row(*map(Text, (each.kind, each.name, each.plugin.package, "\n".join(filter(None, about)))))
    Console().print(table)


@app.command()
def data(
    data: Data = None,
    fetch: Annotated[
        list[str] | None, typer.Option(metavar="CORPUS", help="Download it if it is missing.")
    ] = None,
) -> None:
    """List the corpora, each with its state, licence and citation."""
    with _clear_errors():
        corpora = harness.list_corpora(data=data, fetch=fetch or ())
    for corpus in corpora:
        typer.echo(f"{corpus.name}: {corpus.state}\n  {corpus.detail}")
        typer.echo(f"  Licence: {corpus.licence}\n  Credit: {corpus.citation}")


@app.command()
def doctor() -> None:
    """Explain whether ONNX Runtime works here, and what CUDA lacks."""
    findings = harness.diagnose()
    for each in findings:
        typer.echo(f"{each.subject}: {each.state}\n  {each.detail}")
    if any(each.state == "broken" for each in findings):
        raise typer.Exit(1)


def _listing(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold", no_wrap=heading != headings[-1])
    return table


def _parse_settings(assignments: list[str] | None) -> dict[str, dict[str, object]]:
    settings: dict[str, dict[str, object]] = {}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        system, _, key = name.partition(".")
        if not (equals and system and key and value):
            raise UsageError(f"--set takes SYSTEM.KEY=VALUE, such as reweighted.alpha=2, not '{assignment}'.")
        settings.setdefault(system, {})[key] = value
    return settings


def _parse_seeds(text: str) -> list[int]:
    try:
        return [int(seed) for seed in text.split(",")]
    except ValueError:
        raise UsageError(f"--seeds takes whole numbers, such as 0,1,2, not '{text}'.") from None


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (HarnessError, OSError) as error:
        log.error("%s", error)
        raise typer.Exit(2 if isinstance(error, UsageError | LoadError | OSError) else 1) from error


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + super().format(record)


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("harness")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
