"""The command line. Each command is a thin call into a public function."""

from importlib.metadata import version
from typing import Annotated

import typer

from harness.cli import applying, evaluating, listing, shipping
from harness.cli.common import exiting_on_sigterm, logging_to_stderr
from harness.engine.registry import DISTRIBUTION

app = typer.Typer(
    cls=applying.WithKinds,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for part in (evaluating, shipping, listing):
    app.add_typer(part.app)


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
    context.with_resource(logging_to_stderr())
    context.with_resource(exiting_on_sigterm())
