"""Compressing a user's texts."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness.api.examples import Row
from harness.api.kinds import Command
from harness.api.spans import kept_text
from harness.commands.apply import open_system, read_texts
from harness.engine.deployed import Deployed
from harness.engine.selection import Settings
from harness.kinds.compression.negations import with_negations
from harness.tables.columns import text_of
from harness.tables.options import Columns, Reading
from harness.tables.output import TABLES
from harness.tables.reading import Source
from harness.tables.results import Results
from harness.texts.cleaning import clean_text

FIELDS = ("compression",)


def compress(
    source: Source,
    *,
    system: str | Path | None = None,
    columns: Columns = None,
    header: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
) -> Results:
    """Add each text's `compression`, in the words of the clean text. What stays keeps its negation."""
    reading = Reading(columns=columns, header=header, sheet=sheet, encoding=encoding)
    texts = read_texts(source, reading, 1)
    deployed = open_system("compress", "compression", system, settings, device, precision)
    answers = partial(texts.answers, deployed, lambda _, row: text_of(row, *texts.columns), compressed_rows)
    return Results(texts.table, "", FIELDS, answers, TABLES)


def compressed_rows(system: Deployed, texts: Sequence[str]) -> list[Row]:
    def shorten(full: Sequence[str]) -> list[Row]:
        kept = zip(full, system.built.compress(full), strict=True)
        return [{"compression": kept_text(text, with_negations(text, spans))} for text, spans in kept]

    return system.screened([*map(clean_text, texts)], lambda text: [text], shorten, FIELDS)


COMMANDS = (
    Command(
        function=compress,
        help="Shorten each text to its main words.",
        options={"format": "csv (default), tsv, jsonl or xlsx."},
    ),
)
