import csv
import io
import json
from pathlib import Path

import pytest
from openpyxl import load_workbook

from harness import UsageError
from harness.tables.reading import open_table
from harness.tables.writing import Sheet, delimited_lines, json_lines, write_workbook


def test_written_text_stays_text():
    cells = ["=1+1", "@SUM(A1)", "- cheap", "-1.5", "a\rb", "\x1b[2J\u2028", "_x0041_"]
    rows = [{"text": cell, "n": float("nan")} for cell in cells]
    written = csv.reader(io.StringIO("".join(delimited_lines(rows, ["text"], ",")), newline=""))
    assert [cell for (cell,) in written] == ["text", "'=1+1", "'@SUM(A1)", "'- cheap", *cells[3:]]
    lines = "".join(json_lines(rows)).splitlines()
    assert [*map(json.loads, lines)] == [{"text": cell, "n": None} for cell in cells]
    write_workbook({"Sheet": Sheet(rows, ["text"])}, Path("a.xlsx"))
    assert {cell.data_type for (cell,) in load_workbook("a.xlsx").active} == {"s"}
    assert [row["text"] for row in open_table("a.xlsx").rows()] == cells


def test_a_workbook_keeps_every_digit_of_an_integer():
    long = [10**15, 1234567890123456789, -(10**400)]
    write_workbook(
        {"Sheet": Sheet([{"id": number} for number in (10**15 - 1, *long)], ["id"])}, Path("a.xlsx")
    )
    assert [cell for (cell,) in load_workbook("a.xlsx").active.values] == ["id", 10**15 - 1, *map(str, long)]


@pytest.mark.parametrize(
    ("text", "count", "message"),
    [
        ("a" * 32_768, 1, "Row 2 of the sheet Sheet has a cell of 32,768 characters"),
        ("😀" * 16_384, 1, "Row 2 of the sheet Sheet has a cell of 32,768 characters"),
        ("a", 1_048_576, "at most 1,048,575 rows"),
    ],
    ids=["a long text", "emoji count twice", "many rows"],
)
def test_what_excel_would_cut_off_is_refused(text, count, message):
    with pytest.raises(UsageError, match=message):
        write_workbook({"Sheet": Sheet([{"text": text}], ["text"], count)}, Path("a.xlsx"))
    assert not Path("a.xlsx").exists()
