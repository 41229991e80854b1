"""The options and the handling of errors that commands share."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from harness.api.errors import HarnessError, LoadError, UsageError
from harness.tables.writing import printable

log = logging.getLogger(__name__)

Task = Annotated[str | None, typer.Option(help="Default: the main task of the system's kind.")]
Data = Annotated[
    Path | None,
    typer.Option(help="A folder with one subfolder per corpus, or your own corpus. Default: $HARNESS_DATA."),
]
Out = Annotated[Path, typer.Option(help="The folder of the leaderboard.")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="SYSTEM.KEY=VALUE", help="Change a setting.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS|local", help="Spread the work over a Ray cluster.")]
Exporter = Annotated[str | None, typer.Option(help="What makes the graphs: a name, or a plugin file.")]
Plugins = Annotated[
    str, typer.Option(help="Plugin files with the tasks, if those were run elsewhere or edited.")
]
Columns = Annotated[
    str | None, typer.Option(help="The names or numbers of the text columns, if not obvious.")
]
Label = Annotated[
    str | None, typer.Option(help="The name or number of the column of labels, if not obvious.")
]
Header = Annotated[
    str | None, typer.Option(metavar="ROW|none", help="The header's row, or its rows, such as 1-3.")
]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet, by name or number.")]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1251. Default: Unicode or Windows-1252.")]
Precision = Annotated[str, typer.Option(help="fp32, int8 for a CPU, fp16 for a GPU, or auto: the fastest.")]


def _limit_threads(threads: int | None) -> None:
    """Our sessions read the first variable, as torch does when it loads. Tokenizers read the second."""
    if threads is not None:
        os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(threads)))


def threads_option() -> Any:
    """It acts on the process, so no command's function is given it."""
    app = typer.Typer(add_completion=False)
    help = "How many cores to use. Default: all that the process is granted."

    @app.command()
    def _(
        threads: int | None = typer.Option(
            None, min=1, callback=_limit_threads, expose_value=False, help=help
        ),
    ) -> None: ...

    return typer.main.get_command(app).params[0]


def parse_settings(assignments: list[str] | None) -> dict[str, dict[str, object]]:
    settings: dict[str, dict[str, object]] = {}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        system, _, key = name.partition(".")
        if not (equals and system and key and value):
            raise UsageError(f"--set takes SYSTEM.KEY=VALUE, not '{assignment}'.")
        settings.setdefault(system, {})[key] = value
    return settings


@contextmanager
def clear_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`. Python would complain on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(141) from None
    except (HarnessError, OSError) as error:
        log.error("%s", error)
        raise typer.Exit(2 if isinstance(error, UsageError | LoadError | OSError) else 1) from error


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + printable(super().format(record))


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Otherwise the process would end at once, and leave its half-written files behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("harness")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
