"""Scoring, compressing, clustering and parsing a table of texts.

Each reads the whole input and checks it before any model is loaded. `source` is a file, `-` for standard
input, a data frame, or a list of texts, tuples or dicts. `system` is a name, trained folder or bundle.
"""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from harness.api.errors import UsageError
from harness.api.examples import Pair, Row
from harness.engine.deployed import Comment, Deployed
from harness.engine.packing import Parcel
from harness.engine.ray_cluster import connected
from harness.engine.selection import Settings, as_item
from harness.kinds.similarity import groups
from harness.kinds.structure.comments import checked_comment
from harness.tables import names
from harness.tables import output as formats
from harness.tables.columns import check_rows, find_column, split_names, text_columns, text_of
from harness.tables.reading import Source, Table, open_table
from harness.tables.results import Results

log = logging.getLogger(__name__)

T = TypeVar("T")
Columns = str | int | Sequence[str | int] | None

MOST_ROWS = 10_000_000
MOST_CLUSTERED = 100_000
_BATCH_ROWS, _BATCH_CHARACTERS = 1000, 150_000
_SECONDS_BETWEEN_LINES = 10


def score(
    source: Source,
    *,
    system: str | Path = "aspect",
    columns: Columns = None,
    topic: str | None = None,
    threshold: float | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    ray: str | None = None,
) -> Results:
    """Add `score` and `similar` to each pair. `topic` is for rows that have none in a column of that name."""
    _check_threshold(threshold)
    table, texts, count = _read(source, columns, 2, MOST_ROWS)
    deployed = Deployed.open(system, "similarity", settings, device, precision)
    topics = find_column(table, names.TOPIC)

    def pair(_: int, row: Row) -> Pair:
        first, second, own = (text_of(row, column).strip() for column in (*texts, topics))
        return Pair(first, second, own or topic or None)

    def scored() -> Iterator[list[Row]]:
        batches = _batches(table, texts, pair)
        if ray is None:
            yield from (deployed.score(pairs, threshold) for pairs in batches)
            return
        with connected(ray, device) as workers:
            yield from workers.score(
                Parcel.of(deployed.choice, [as_item(system)], deployed.environment), batches, threshold
            )

    return Results(table, "", ("score", "similar"), lambda: _with_progress(scored(), count), formats.TABLES)


def compress(
    source: Source,
    *,
    system: str | Path = "tagger",
    columns: Columns = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
) -> Results:
    """Add each text's `compression`."""
    table, texts, count = _read(source, columns, 1, MOST_ROWS)
    deployed = Deployed.open(system, "compression", settings, device, precision)

    def answers() -> Iterator[Row]:
        return _with_progress(
            map(deployed.compress, _batches(table, texts, lambda _, r: text_of(r, *texts))), count
        )

    return Results(table, "", ("compression",), answers, formats.TABLES)


def cluster(
    source: Source,
    *,
    system: str | Path = "sbert",
    columns: Columns = None,
    topic: str | None = None,
    threshold: float | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
) -> Results:
    """Add each text's `cluster`, counted from the largest, `cluster_size`, and whether it is `central`.

    Groups merge while their mean score exceeds `threshold`, so a lower one gives coarser groups.
    Like means on the same aspect: a supporter and an opponent can land together.
    """
    _check_threshold(threshold)
    table, (column,), count = _read(source, columns, 1, MOST_CLUSTERED)
    deployed = Deployed.open(system, "similarity", settings, device, precision)
    if not deployed.embeds and count > groups.MOST_PAIRWISE:
        raise UsageError(
            f"{deployed.name} must score every pair, so it clusters at most {groups.MOST_PAIRWISE:,} texts. "
            "Use an embedding system, such as sbert."
        )
    if threshold is None:
        threshold = deployed.calibration.threshold_for(topic)
        log.info(
            "Merging groups above a mean score of %.2f. A lower --threshold gives coarser ones.", threshold
        )

    def answers() -> list[Row]:
        return groups.group(
            deployed, [text_of(row, column).strip() for row in table.rows()], topic, threshold
        )

    return Results(table, column, groups.FIELDS, answers, formats.GROUPS)


def parse(
    source: Source,
    *,
    system: str | Path = "plba_fast",
    columns: Columns = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
) -> Results:
    """Add each text's `propositions` and `links`. Those in a column `spans` or `propositions` are used."""
    table, (column,), count = _read(source, columns, 1, MOST_ROWS)
    spans = find_column(table, names.SPANS)

    def comment(number: int, row: Row) -> Comment:
        given = row.get(spans) if spans and spans != column else None
        return checked_comment(text_of(row, column), given, f"{table.name}, row {number}")

    for each in enumerate(table.rows(), 1):
        comment(*each)
    deployed = Deployed.open(system, "structure", settings, device, precision)

    def answers() -> Iterator[Row]:
        return _with_progress(map(deployed.parse, _batches(table, [column], comment)), count)

    return Results(table, column, ("propositions", "links"), answers, formats.GRAPHS)


def _read(source: Source, columns: Columns, texts: int, most: int) -> tuple[Table, list[str], int]:
    table = open_table(source, wanted := split_names(columns), texts=texts)
    if not table.columns:
        raise UsageError(f"{table.name} is empty.")
    found = text_columns(table, texts, wanted)
    return table, found, check_rows(table, found, most)


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError(f"The threshold must be a number, not {threshold}.")


def _batches(table: Table, texts: Sequence[str], item: Callable[[int, Row], T]) -> Iterator[list[T]]:
    batch, characters = [], 0
    for number, row in enumerate(table.rows(), 1):
        batch.append(item(number, row))
        characters += sum(len(text_of(row, column)) for column in texts)
        if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _with_progress(batches: Iterable[list[Row]], count: int) -> Iterator[Row]:
    done, last_line = 0, time.monotonic()
    for answers in batches:
        yield from answers
        if (done := done + len(answers)) < count and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            log.info("%s of %s rows", f"{done:,}", f"{count:,}")
            last_line = time.monotonic()
