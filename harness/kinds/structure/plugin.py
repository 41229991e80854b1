"""Announces the kind and its tasks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.hooks import hookimpl
from harness.api.kinds import Kind, Route
from harness.api.tasks import Task, leaderboard_name
from harness.kinds.structure.brat import read_brat
from harness.kinds.structure.cdcp import CDCP, read_cdcp
from harness.kinds.structure.commands import COMMANDS
from harness.kinds.structure.contract import CONTRACT
from harness.kinds.structure.corpus import fingerprint
from harness.kinds.structure.deployed import DeployedParser
from harness.kinds.structure.page import graphs_beside_gold
from harness.kinds.structure.runner import Parser, UnbatchedParser
from harness.kinds.structure.task import StructureTask
from harness.storage.hashing import digest
from harness.tables.options import Reading

_OFFICIAL = {
    "cdcp": "83e4ae89b9b30d2cc2b787c10adaf79daa9d2d15336b5e873145158bb27f0d1d",
    "cdcp-unmerged": "964b363c78822a06edc9789b88a76c9d6be57f46bab1d85c33369637bd9cfbd2",
}


def cdcp(data: Path | None) -> Task:
    """Argument structure on CDCP, with the spans given and merged as is standard."""
    return _structure("cdcp", data, merged=True)


def cdcp_unmerged(data: Path | None) -> Task:
    """CDCP with its spans as annotated, like those of new text. Not comparable with cdcp."""
    return _structure("cdcp-unmerged", data, merged=False)


def _structure(task: str, data: Path | None, *, merged: bool) -> Task:
    corpus = read_cdcp(folder := CDCP.locate(data), merged=merged)
    name = leaderboard_name(task, fingerprint(corpus.train, corpus.dev, corpus.test), _OFFICIAL[task], folder)
    return StructureTask(name, corpus)


def brat(data: Path | None, reading: Reading) -> Task:
    """Your own argument graphs: brat files under train, test and perhaps dev, in the folder of --data."""
    if data is None:
        raise UsageError("The task brat needs --data DIR, with the folders train and test.")
    if unused := replace(reading, encoding=None).arguments():
        raise UsageError(f"{unused[0]} is for tables, and the task brat reads none.")
    return StructureTask(f"brat:{data.resolve().name}", read_brat(data, reading.encoding), cleans=True)


def _routes() -> Sequence[Route]:
    from harness.kinds.structure.routes import ROUTES

    return ROUTES


KIND = Kind(
    summary="A text's propositions, their types, and which supports which.",
    main_task="cdcp",
    contract=CONTRACT,
    example_hash=lambda graph: digest("".join(graph.text.split()))[:12],
    page=graphs_beside_gold,
    commands=COMMANDS,
    routes=_routes,
    runners={"parser": UnbatchedParser, "batch_parser": Parser},
    component="structure_predictor",
    corpora=[CDCP],
    deployed=DeployedParser,
)


@hookimpl
def register_kinds(register: Callable[[str, Kind], None]) -> None:
    register("structure", KIND)


@hookimpl
def register_tasks(register: Callable[[str, Callable[..., Task]], None]) -> None:
    register("cdcp", cdcp)
    register("cdcp-unmerged", cdcp_unmerged)
    register("brat", brat)
