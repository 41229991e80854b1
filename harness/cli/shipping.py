"""The commands that train, export and time a system."""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.api.errors import unknown
from harness.api.examples import Row
from harness.cli.common import (
    Columns,
    Data,
    Device,
    Encoding,
    Exporter,
    Header,
    Label,
    Precision,
    Set,
    Sheet,
    Task,
    clear_errors,
    echo,
    parse_settings,
)

log = logging.getLogger(__name__)

app = typer.Typer()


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
    columns: Columns = None,
    label: Label = None,
    header: Header = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Train a system and save it in a folder."""
    with clear_errors():
        changes = parse_settings(settings)
        folder = harness.train(
            system,
            out=out,
            task=task,
            data=data,
            settings=changes,
            seed=seed,
            device=device,
            precision=precision,
            columns=columns,
            label=label,
            header=header,
            sheet=sheet,
            encoding=encoding,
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
    exporter: Exporter = None,
    columns: Columns = None,
    label: Label = None,
    header: Header = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Write a system as a bundle, which runs on ONNX Runtime without torch."""
    with clear_errors():
        harness.export(
            system,
            out=out,
            precision=precision,
            calibrate=calibrate,
            task=task,
            data=data,
            settings=parse_settings(settings),
            device=device,
            exporter=exporter,
            columns=columns,
            label=label,
            header=header,
            sheet=sheet,
            encoding=encoding,
        )
    log.info("Saved in %s", out)


@app.command()
def bench(
    system: Annotated[str, typer.Argument(help="A system, plugin file, trained folder or bundle.")],
    format: Annotated[str, typer.Option(help="text or json.")] = "text",
    sentences: Annotated[Path | None, typer.Option(help="A file of texts to make the inputs from.")] = None,
    batch: Annotated[int, typer.Option(help="The items in a call, for the throughput.")] = 32,
    seconds: Annotated[float, typer.Option(help="About how long to measure for.")] = 10,
    settings: Set = None,
    device: Device = "auto",
    precision: Precision = "fp32",
    columns: Columns = None,
    header: Header = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Time a system on inputs that it has not seen: one at a time, and in batches."""
    formats: dict[str, Callable[[Row], str]] = {"text": _timings, "json": json.dumps}
    with clear_errors():
        if format not in formats:
            raise unknown("format", format, formats)
        figures = harness.bench(
            system,
            sentences=sentences,
            batch=batch,
            seconds=seconds,
            settings=parse_settings(settings),
            device=device,
            precision=precision,
            columns=columns,
            header=header,
            sheet=sheet,
            encoding=encoding,
        )
        echo(formats[format](figures))


def _timings(figures: Row) -> str:
    def shown(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    def with_interval(value: float, interval: list[float]) -> str:
        return f"{shown(value)} ({shown(interval[0])} to {shown(interval[1])})"

    latency = figures["latency_ms"]
    runs_on = f", in {figures['precision']} on {figures['provider']}" if figures["provider"] else ""
    rate = with_interval(figures["items_per_second"], figures["items_per_second_interval"])
    return (
        f"{figures['system']}{runs_on}. Threads: {figures['threads']}. "
        f"An item has about {figures['words_per_item']} words.\n"
        f"One item, in ms: median {with_interval(latency['median'], latency['median_interval'])}, "
        f"95th percentile {shown(latency['p95'])}, over {latency['rounds']:,} calls\n"
        f"Items a second, {figures['batch']:,} at a time: median {rate}, over {figures['batches']:,} calls"
    )
