"""Rows as CSV, JSON Lines or xlsx, in which users' text stays text."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.tables.columns import whole_characters

_LONGEST_EXCEL_CELL = 32_767
_NATIVE_TO_EXCEL = (NoneType, int, float, date, time, timedelta)
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?%?")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
# JSON allows them bare, but some readers end a line at them, and a terminal obeys some.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
_UNSAFE_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def printable(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text)


def json_lines(rows: Iterable[Row]) -> Iterator[str]:
    for row in rows:
        yield _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", _json(row)) + "\n"


def delimited_lines(rows: Iterable[Row], columns: Sequence[str], separator: str) -> Iterator[str]:
    """A cell that a spreadsheet would run as a formula gets an apostrophe before it."""
    for values in _values(rows, columns):
        cells = [_text(value) for value in values]
        safe = [
            f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell for cell in cells
        ]
        # With this line end, a cell that holds either of its characters is quoted.
        csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\r\n").writerow(safe)
        yield line.getvalue()[:-2] + "\n"


def write_workbook(rows: Iterable[Row], columns: Sequence[str], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any) -> Any:
        # A workbook has no time zones.
        if isinstance(value, _NATIVE_TO_EXCEL) and not getattr(value, "tzinfo", None):
            return value
        text = _UNSAFE_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", whole_characters(_text(value)))
        if len(text) > _LONGEST_EXCEL_CELL:
            raise UsageError(f"A cell of {len(text):,} characters is too long for xlsx. Use csv or jsonl.")
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"
        return made

    sheet = (book := Workbook(write_only=True)).create_sheet()
    try:
        for values in _values(rows, columns):
            sheet.append([cell(value) for value in values])
    except BaseException:
        sheet.close()
        raise
    book.save(path)


def _values(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    return chain([columns], ([_finite(row.get(column)) for column in columns] for row in rows))


def _text(value: Any) -> str:
    return "" if value is None else _json(value) if isinstance(value, bool | list | dict) else str(value)


def _json(value: Any) -> str:
    return json.dumps(_finite(value), ensure_ascii=False, default=str)


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_finite(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
