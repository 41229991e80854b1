"""Scoring a user's pairs, and clustering their texts."""

import logging
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import Pair, Row
from harness.api.kinds import Command
from harness.commands.apply import open_system, read_texts, reporting_warnings
from harness.engine.selection import Settings
from harness.kinds.similarity import groups
from harness.kinds.similarity.deployed import FIELDS, DeployedScorer
from harness.kinds.similarity.pairs import clean_pair, clean_topic
from harness.tables import names
from harness.tables.columns import find_column, text_of
from harness.tables.options import Columns, Reading
from harness.tables.output import TABLES
from harness.tables.reading import Source
from harness.tables.results import Results
from harness.texts.cleaning import clean_text

log = logging.getLogger(__name__)

_MOST_CLUSTERED = 100_000


def score(
    source: Source,
    *,
    system: str | Path | None = None,
    columns: Columns = None,
    header: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    topic: str | None = None,
    threshold: float | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    ray: str | None = None,
) -> Results:
    """Add `score` and `similar` to each pair. `topic` is for rows that have none in a column of that name."""
    _check_threshold(threshold)
    reading = Reading(columns=columns, header=header, sheet=sheet, encoding=encoding)
    texts = read_texts(source, reading, 2)
    deployed: DeployedScorer = open_system("score", "similarity", system, settings, device, precision)
    topics = find_column(texts.table, names.TOPIC)

    def pair(_: int, row: Row) -> Pair:
        first, second = (text_of(row, column) for column in texts.columns)
        return clean_pair(first, second, text_of(row, topics), topic)

    def answers() -> Iterator[Row]:
        statistics = deployed.statistics(pair(0, row) for row in texts.table.rows())
        return texts.answers(
            deployed, pair, partial(DeployedScorer.score, threshold=threshold, statistics=statistics), ray
        )

    return Results(texts.table, "", FIELDS, answers, TABLES)


def cluster(
    source: Source,
    *,
    system: str | Path | None = None,
    columns: Columns = None,
    header: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    topic: str | None = None,
    threshold: float | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    keep_shared: bool = False,
) -> Results:
    """Add each text's `cluster`, counted from the largest, `cluster_size`, and whether it is `central`.

    Groups merge while their mean score exceeds `threshold`, so a lower one gives coarser groups.
    Like means on the same aspect: a supporter and an opponent can land together.
    A passage that many texts share, such as a campaign's footer, is ignored unless `keep_shared` is set.
    """
    _check_threshold(threshold)
    reading = Reading(columns=columns, header=header, sheet=sheet, encoding=encoding)
    texts = read_texts(source, reading, 1, _MOST_CLUSTERED)
    table, (column,) = texts.table, texts.columns
    deployed: DeployedScorer = open_system("cluster", "similarity", system, settings, device, precision)
    if groups.is_pairwise(deployed) and table.count > groups.MOST_PAIRWISE:
        raise UsageError(
            f"{deployed.name} must score every pair, so it clusters at most {groups.MOST_PAIRWISE:,} texts. "
            "Use an embedding system, such as the default one."
        )
    topic = clean_topic(topic)
    if threshold is None:
        threshold = deployed.merging_threshold(topic)
        log.info(
            "Merging groups above a mean score of %.2f. A lower --threshold gives coarser ones.", threshold
        )

    def answers() -> Iterator[Row]:
        cleaned = [clean_text(text_of(row, column)) for row in table.rows()]
        return reporting_warnings(groups.group(deployed, cleaned, topic, threshold, keep_shared=keep_shared))

    return Results(table, column, groups.FIELDS, answers, {"text": groups.group_lines, **TABLES})


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError(f"The threshold must be a number, not {threshold}.")


COMMANDS = (
    Command(
        function=score,
        help="Say how alike the two arguments of each row are.\n\n"
        "Alike means on the same aspect, so a supporter and an opponent can be called similar.",
        options={
            "topic": "For rows that have none in a column 'topic'.",
            "threshold": "Default: the system's own.",
            "format": "csv (default), tsv, jsonl or xlsx.",
        },
    ),
    Command(
        function=cluster,
        help="Group like arguments, largest group first.\n\n"
        "Like means on the same aspect, so a supporter and an opponent can land together.",
        options={
            "topic": "What all the texts are about, so that naming it groups none.",
            "threshold": "Lower gives coarser groups, and higher finer ones.",
            "keep_shared": "Let a passage that many texts share, such as a campaign's footer, count.",
            "format": "text (default), csv, tsv, jsonl or xlsx.",
        },
    ),
)
