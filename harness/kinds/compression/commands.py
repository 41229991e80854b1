"""Compressing a user's texts."""

from collections.abc import Sequence
from pathlib import Path

from harness.api.examples import Row
from harness.api.spans import kept_text
from harness.commands.text_command import TextCommand
from harness.engine.selection import Settings
from harness.kinds.compression.negations import with_negations
from harness.kinds.compression.wrapper import CompressorWrapper
from harness.tables.options import Columns
from harness.tables.reading import Source
from harness.tables.results import Results


def _compressions(compressor: CompressorWrapper, texts: Sequence[str]) -> list[Row]:
    kept = zip(texts, compressor.compress(texts), strict=True)
    return [{"compression": kept_text(text, with_negations(text, spans))} for text, spans in kept]


COMPRESS = TextCommand(
    name="compress",
    kind="compression",
    help="Shorten each text to its main words.",
    fields={"compression": str},
    answer=_compressions,
)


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
    ray: str | None = None,
) -> Results:
    """Add each text's `compression`, in the words of the clean text. What stays keeps its negation."""
    return COMPRESS.apply(
        source,
        system=system,
        columns=columns,
        header=header,
        sheet=sheet,
        encoding=encoding,
        settings=settings,
        device=device,
        precision=precision,
        ray=ray,
    )
