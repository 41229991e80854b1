"""What the analysis needs of each row of a user's table."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.tables.columns import named_column, text_of
from harness.tables.table import Table
from harness.tables.topics import clean_topic, spelt_alike, topic_column
from harness.texts.cleaning import clean_text

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Details:
    """The user's names for the columns that say more of a comment."""

    author: str | None = None
    weight: str | None = None
    by: str | None = None


@dataclass(frozen=True)
class Submission:
    number: int
    """Of its row, from 1."""
    text: str
    topic: str | None
    author: str = ""
    weight: float = 0
    group: str = ""
    excluded_by: str | None = None


def read_submissions(
    table: Table, column: str, topic: str | None, details: Details, exclude: Sequence[str]
) -> list[Submission]:
    authors, weights, groups = (name and named_column(table, name) for name in vars(details).values())
    rules, topics = {rule: _rule(table, rule) for rule in exclude}, topic_column(table, column)
    row_topics = spelt_alike([clean_topic(text_of(row, topics), topic) for row in table.rows()])
    submissions, unused = [], set(rules)
    for number, (row, row_topic) in enumerate(zip(table.rows(), row_topics, strict=True), 1):
        broken = [rule for rule, (name, value) in rules.items() if _value(_cell(row, name)) == value]
        unused -= set(broken)
        text, author, group = (_cell(row, name) for name in (column, authors, groups))
        weight = 0 if broken else _weight(_cell(row, weights), f"{table.name}, row {number}")
        submissions.append(
            Submission(number, text, row_topic, author, weight, group, next(iter(broken), None))
        )
    for rule in sorted(unused):
        log.warning("No row has %s, so that leaves none out.", rule)
    return submissions


def _cell(row: Row, column: str | None) -> str:
    return clean_text(text_of(row, column))


def _rule(table: Table, rule: str) -> tuple[str, str | float]:
    name, equals, value = rule.partition("=")
    if not (equals and name.strip()):
        raise UsageError(f"--exclude takes COLUMN=VALUE, such as moderated=-1, not '{rule}'.")
    return named_column(table, name.strip()), _value(clean_text(value))


def _value(cell: str) -> str | float:
    """A spreadsheet may have saved -1 as -1.0, or true as TRUE."""
    return float(cell.replace(",", ".")) if len(cell) < 16 and _NUMBER.fullmatch(cell) else cell.casefold()


def _weight(cell: str, place: str) -> float:
    if _THOUSANDS_OR_DECIMALS.fullmatch(cell):
        raise UsageError(
            f"{place}: the comma of the weight {cell} may mark thousands or decimals. Remove it."
        )
    weight = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan if cell else 0
    if not abs(weight) < 1e100:
        raise UsageError(f"{place}: the weight {cell!r:.60} is not a number.")
    return weight
