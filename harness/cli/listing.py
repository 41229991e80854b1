"""The commands that say what is installed."""

from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

import harness
from harness.cli.common import Data, clear_errors

app = typer.Typer()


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
    with clear_errors():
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
