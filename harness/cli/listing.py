"""The commands that say what is installed."""

import json
from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.api.errors import UsageError, unknown
from harness.cli.common import (
    Columns,
    Data,
    Device,
    Encoding,
    Header,
    Label,
    Set,
    Sheet,
    clear_errors,
    echo,
    parse_settings,
)

app = typer.Typer()
app.add_typer(plugins_app := typer.Typer(), name="plugins")


@plugins_app.callback(invoke_without_command=True)
def plugins(
    context: typer.Context,
    wanted: Annotated[
        str | None,
        typer.Option(
            "--filter",
            metavar="TEXT",
            help="Describe those whose name has the text, or whose category, kind or package it is.",
        ),
    ] = None,
    format: Annotated[str, typer.Option(help="text, or json with every detail.")] = "text",
) -> None:
    """List what the installed plugins announce, or check one."""
    if context.invoked_subcommand:
        return
    from harness.cli import display, plugin_list

    with clear_errors():
        if format not in ("text", "json"):
            raise unknown("format", format, ("text", "json"))
        records = plugin_list.records(wanted)
    if format == "json":
        echo(json.dumps(records, indent=1))
    else:
        display.show(*(plugin_list.names(records) if wanted is None else [plugin_list.details(records)]))


@plugins_app.command()
def check(
    name: Annotated[str, typer.Argument(help="A system, component, package or plugin file.")],
    settings: Set = None,
    device: Device = "auto",
) -> None:
    """Test a plugin against its contract."""
    with clear_errors():
        checks = harness.check_plugin(name, settings=parse_settings(settings), device=device)
    for result in checks:
        verdict = f"FAILED. {result.fault}" if result.fault else "ok"
        echo(f"{result.kind} {result.name}, {result.check}: {verdict}")
    if any(result.fault for result in checks):
        raise typer.Exit(1)


@app.command()
def data(
    data: Data = None,
    fetch: Annotated[
        list[str] | None, typer.Option(metavar="CORPUS", help="Download it if it is missing.")
    ] = None,
    inputs: Annotated[
        str | None, typer.Option(metavar="TASK", help="Write its inputs, without labels.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="A file for them. Default: standard output.")] = None,
    split: Annotated[str, typer.Option(help="Whose inputs: test or dev.")] = "test",
    columns: Columns = None,
    label: Label = None,
    header: Header = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """List the corpora, each with its state, licence and citation, or write a task's inputs."""
    with clear_errors():
        if inputs:
            return harness.write_inputs(
                inputs,
                output,
                data=data,
                split=split,
                columns=columns,
                label=label,
                header=header,
                sheet=sheet,
                encoding=encoding,
            )
        if output:
            raise UsageError("--output needs --inputs TASK.")
        corpora = harness.list_corpora(data=data, fetch=fetch or ())
    for corpus in corpora:
        echo(f"{corpus.name}: {corpus.state}\n  {corpus.detail}")
        echo(f"  Licence: {corpus.licence}\n  Credit: {corpus.citation}")
    return None


@app.command()
def doctor() -> None:
    """Explain whether ONNX Runtime works here, and what CUDA lacks."""
    findings = harness.diagnose()
    for finding in findings:
        echo(f"{finding.subject}: {finding.state}\n  {finding.detail}")
    if any(finding.state == "broken" for finding in findings):
        raise typer.Exit(1)
