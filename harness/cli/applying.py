"""The commands for users' own texts."""

from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.cli.common import Device, Precision, Ray, Set, clear_errors, parse_settings

app = typer.Typer()


File = Annotated[
    str, typer.Argument(help="CSV, TSV, JSON Lines, xlsx or plain text, or - for standard input.")
]
System = Annotated[str, typer.Option(help="A system, plugin file, trained folder or bundle.")]
Columns = Annotated[
    str | None, typer.Option(help="The names or numbers of the text columns, if not obvious.")
]
Output = Annotated[Path | None, typer.Option(help="Its suffix implies the format. Default: standard output.")]


@app.command()
def score(
    file: File,
    system: System = "aspect",
    columns: Columns = None,
    topic: Annotated[str | None, typer.Option(help="For rows that have none in a column 'topic'.")] = None,
    threshold: Annotated[float | None, typer.Option(help="Default: the system's own.")] = None,
    output: Output = None,
    format: Annotated[str | None, typer.Option(help="csv (default), tsv, jsonl or xlsx.")] = None,
    settings: Set = None,
    device: Device = "auto",
    precision: Precision = "fp32",
    ray: Ray = None,
) -> None:
    """Say how alike the two arguments of each row are.

    Alike means on the same aspect, so a supporter and an opponent can be called similar.
    """
    with clear_errors():
        harness.score(
            file,
            system=system,
            columns=columns,
            topic=topic,
            threshold=threshold,
            settings=parse_settings(settings),
            device=device,
            precision=precision,
            ray=ray,
        ).save(output, format)


@app.command()
def compress(
    file: File,
    system: System = "tagger",
    columns: Columns = None,
    output: Output = None,
    format: Annotated[str | None, typer.Option(help="csv (default), tsv, jsonl or xlsx.")] = None,
    settings: Set = None,
    device: Device = "auto",
    precision: Precision = "fp32",
) -> None:
    """Shorten each text to its main words."""
    with clear_errors():
        harness.compress(
            file,
            system=system,
            columns=columns,
            settings=parse_settings(settings),
            device=device,
            precision=precision,
        ).save(output, format)


@app.command()
def cluster(
    file: File,
    system: System = "sbert",
    columns: Columns = None,
    topic: Annotated[
        str | None, typer.Option(help="What all the texts are about, so that naming it groups none.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Lower gives coarser groups, and higher finer ones.")
    ] = None,
    output: Output = None,
    format: Annotated[str | None, typer.Option(help="text (default), csv, tsv, jsonl or xlsx.")] = None,
    settings: Set = None,
    device: Device = "auto",
    precision: Precision = "fp32",
) -> None:
    """Group like arguments, largest group first.

    Like means on the same aspect, so a supporter and an opponent can land together.
    """
    with clear_errors():
        harness.cluster(
            file,
            system=system,
            columns=columns,
            topic=topic,
            threshold=threshold,
            settings=parse_settings(settings),
            device=device,
            precision=precision,
        ).save(output, format)


@app.command()
def parse(
    file: File,
    system: System = "plba_fast",
    columns: Columns = None,
    output: Output = None,
    format: Annotated[str | None, typer.Option(help="jsonl (default), dot, brat, csv, tsv or xlsx.")] = None,
    settings: Set = None,
    device: Device = "auto",
    precision: Precision = "fp32",
) -> None:
    """Find each text's propositions, their types, and which supports which."""
    with clear_errors():
        harness.parse(
            file,
            system=system,
            columns=columns,
            settings=parse_settings(settings),
            device=device,
            precision=precision,
        ).save(output, format)
