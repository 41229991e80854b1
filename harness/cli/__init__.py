"""The command line. Each command is a thin call into a public function."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from harness.api.errors import full_disk_behind
from harness.cli import applying, evaluating, listing, operating, shipping
from harness.cli.common import clear_errors, echo, exiting_on_sigterm, logging_to_stderr, standard_streams
from harness.engine.registry import DISTRIBUTION

app = typer.Typer(
    cls=applying.WithKinds,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for part in (evaluating, shipping, operating, listing):
    app.add_typer(part.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        echo(f"{DISTRIBUTION} {version(DISTRIBUTION)}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Evaluate argument-mining systems, and keep a leaderboard of them."""
    context.with_resource(logging_to_stderr())
    context.with_resource(exiting_on_sigterm())


def run_as_program() -> None:
    """`app`, with clear errors for what lies outside any command too, such as printing the help."""
    # A file that met a full disk fails once more when it is collected.
    sys.unraisablehook = lambda lost: (
        None if lost.exc_value and full_disk_behind(lost.exc_value) else sys.__unraisablehook__(lost)
    )
    with standard_streams(), logging_to_stderr(), clear_errors():
        app(prog_name="harness")
