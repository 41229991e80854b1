"""A column of numbers, whichever marks its country uses for thousands and decimals."""

import math
import re

from harness.api.errors import UsageError
from harness.tables import names
from harness.tables.columns import text_of
from harness.tables.table import Table
from harness.texts.cleaning import clean_text

_GAP = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_SWAPPED = str.maketrans(".,", ",.")


def number(cell: str, decimal: str) -> float | None:
    """None if it is no number with that decimal mark."""
    plain = _GAP.sub("", cell.replace("\u2212", "-"))
    plain = plain if decimal == "." else plain.translate(_SWAPPED)
    if len(plain) > 100 or not _NUMBER.fullmatch(plain):
        return None
    return value if abs(value := float(plain.replace(",", ""))) < 1e100 else None


def column_numbers(table: Table, column: str, decimal: str | None) -> list[float]:
    """NaN where one is missing. Without `decimal`, the cells together must show which mark it is."""
    readings: dict[str, list[float]] = {mark: [] for mark in decimal or ".,"}
    doubtful = None
    for row_number, row in table.numbered():
        cell, place = clean_text(text_of(row, column)), f"{table.name}, row {row_number}"
        if names.normal(cell) in (*names.MISSING, "none"):
            values: dict[str, float | None] = dict.fromkeys(readings, math.nan)
        else:
            # A spreadsheet's own number has no marks to doubt.
            is_text = isinstance(row[column], str)
            values = {mark: number(cell, mark if is_text else ".") for mark in readings}
        readings = {mark: readings[mark] for mark, value in values.items() if value is not None}
        if not readings:
            fault = "is not a number"
            if any(number(cell, mark) is not None for mark in ".,"):
                fault = f"has another decimal mark than {'--decimal' if decimal else 'the rows above'}"
            raise UsageError(f"{place}: {cell!r:.60} under {names.listed([column])} {fault}.")
        for mark, reading in readings.items():
            reading.append(values[mark] or 0)
        if not doubtful and len({*values.values()}) > 1:
            doubtful = f"{place}: the mark in {cell} may part thousands or decimals."
    if doubtful and len(readings) > 1:
        raise UsageError(f"{doubtful} Name the decimal mark with --decimal . or --decimal ,")
    return next(iter(readings.values()))
