"""A file of labelled pairs."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import LabelledPair
from harness.kinds.similarity.pairs import clean_pair
from harness.tables import names
from harness.tables.columns import (
    check_rows,
    find_column,
    named_column,
    say_what_was_read,
    text_columns,
    text_of,
)
from harness.tables.options import Reading
from harness.tables.reading import open_table
from harness.tables.table import Table
from harness.tables.topics import clean_topic, spelt_alike

log = logging.getLogger(__name__)

_MOST_PAIRS = 1_000_000
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "similar", "same", "match", "wahr", "vrai"), 1.0),
    **dict.fromkeys(("false", "no", "n", "dissimilar", "different", "notsimilar", "falsch", "faux"), 0.0),
}
_UKP = {"dtorcd": 0.0, "ns": 1.0, "ss": 2.0, "hs": 3.0}


@dataclass(frozen=True)
class LabelledPairs:
    examples: list[LabelledPair]
    rows: list[int]
    """Each one's data row, from zero."""
    graded: bool


def read_labelled_pairs(path: Path, reading: Reading) -> LabelledPairs:
    """Labels are yes and no in any usual spelling, or grades, whose upper half counts as similar."""
    table = open_table(path, reading, texts=2, most=_MOST_PAIRS)
    first, second = texts = text_columns(table, 2, reading.text_columns)
    label = _label_column(table, texts) if reading.label is None else named_column(table, str(reading.label))
    topic = find_column(table, names.TOPIC)
    say_what_was_read(table, texts, label)
    check_rows(table, texts, if_empty="It is left out.")
    topics = spelt_alike([clean_topic(text_of(row, topic)) for row in table.rows()])
    pairs, rows, labels, grades, unlabelled = [], [], [], [], 0
    for number, row in enumerate(table.rows()):
        pair = clean_pair(text_of(row, first), text_of(row, second), topics[number])
        if _is_missing(text_of(row, label)):
            unlabelled += bool(pair.first and pair.second)
        elif pair.first and pair.second:
            pairs.append(pair)
            rows.append(number)
            labels.append(text_of(row, label))
            grades.append(_grade(labels[-1], f"{path}, row {table.numbers[number]}"))
    if not pairs:
        raise UsageError(f"{path} has no labelled pairs.")
    if unlabelled:
        log.warning(
            "Leaving out %s without a label.", "1 pair" if unlabelled == 1 else f"{unlabelled:,} pairs"
        )
    is_ukp = all(names.normal(cell) in _UKP for cell in labels)
    lowest, highest = (0.0, 3.0) if is_ukp else (min(grades), max(grades))
    middle = (lowest + highest) / 2
    if graded := len(set(grades)) > 2 and not is_ukp:
        log.info("The grades run from %g to %g. Those above %g count as similar.", lowest, highest, middle)
    examples = [LabelledPair(pair, grade > middle, grade) for pair, grade in zip(pairs, grades, strict=True)]
    return LabelledPairs(examples, rows, graded)


def _label_column(table: Table, texts: Sequence[str]) -> str:
    """Never one of several, as `harness score` writes columns with usual names too."""
    if label := find_column(table, ["label"]):
        return label
    others = [column for column in table.columns if column not in texts]
    usual = [column for column in others if names.normal(column).removeprefix("input") in names.LABEL]
    found = usual or [column for column in others if _could_be_labels(table, column)]
    if len(found) != 1:
        raise UsageError(
            f"{table.name} needs its column of labels to be named 'label', or chosen with --label. "
            f"It has {names.listed(found or table.columns)}."
        )
    return found[0]


def _could_be_labels(table: Table, column: str) -> bool:
    cells = [cell for row in table.sample if not _is_missing(cell := text_of(row, column))]
    numbers = [number for number in map(_number, cells) if number is not None]
    is_index = len(set(numbers)) == len(numbers) and all(value.is_integer() for value in numbers)
    return len(numbers) == len(cells) and not is_index and not names.normal(column).endswith("id")


def _is_missing(cell: str) -> bool:
    return names.normal(cell) in names.MISSING


def _grade(cell: str, place: str) -> float:
    if (grade := _number(cell)) is None:
        raise UsageError(f"{place}: the label {cell[:60]!r} is neither a number, nor yes or no.")
    return grade


def _number(cell: str) -> float | None:
    if (word := (_WORDS | _UKP).get(names.normal(cell))) is not None:
        return word
    try:
        number = float(cell.strip().replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
