import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from harness import UsageError
from harness.tables.columns import text_columns
from harness.tables.reading import open_table
from harness.tables.writing import delimited_lines, json_lines, write_workbook

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
words = st.sampled_from(
    ["tax", "café", "no,", "so;", '"fair"', "it's", "a|b", "€5", "x\ty", "end.\nNext", "\\"]
)
texts = st.lists(words, min_size=3, max_size=8).map(" ".join)
tables = st.lists(st.tuples(texts, texts), min_size=1, max_size=6)
HEADER = ["id", "Sentence 1", "Sentence 2"]


def read(content, name="file.csv", texts=1):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    table = open_table(name, texts=texts)
    columns = text_columns(table, texts)
    return [tuple(row[column] for column in columns) for row in table.rows()]


@seeded
@given(
    tables,
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
    st.booleans(),
)
def test_a_table_reads_alike_however_it_was_saved(pairs, separator, encoding, end, quoting, title, gaps):
    rows = [HEADER, *([number, *pair] for number, pair in enumerate(pairs))]
    rows = [each for row in rows for each in ([row, ["", "", ""]] if gaps else [row])]
    writer = csv.writer(saved := io.StringIO(), delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerows([["Town survey"], [], *rows] if title else rows)
    assert read(saved.getvalue().replace("\n", end).encode(encoding), texts=2) == pairs


@settings(seeded, max_examples=25)
@given(tables, st.booleans())
def test_json_lines_and_workbooks_read_alike(pairs, escaped):
    rows = [[number, *pair] for number, pair in enumerate(pairs)]
    lines = [json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=escaped) for row in rows]
    book = Workbook()
    book.active.append(["Exported by the town hall"])
    sheet = book.create_sheet()
    for row in (["Town survey"], [], HEADER, *rows):
        sheet.append(row)
    book.save(saved := io.BytesIO())
    assert read("\r\n\r\n".join(lines), "a.jsonl", 2) == read(saved.getvalue(), "a.xlsx", 2) == pairs


@seeded
@given(st.binary(max_size=60) | st.text(',;"\n\t{}[]: ab1', max_size=30), st.sampled_from(["a.csv", "a.txt"]))
def test_any_bytes_are_read_or_refused_clearly(content, name):
    try:
        found = read(content, name)
    except UsageError as error:
        found = [(str(error),)]
        assert found[0][0].startswith(name)
    assert all(len(row) == 1 for row in found)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Buses are late, and dirty.\n\nFix the roads, now.\n"),
        ("a.csv", '"Buses are late, and dirty."\n"Fix the roads, now."\n'),
        ("a.csv", "COMMENT\nBuses are late, and dirty.\nFix the roads, now.\n"),
        ("a.csv", "Buses are late, and dirty.\nFix the roads, now.\n"),
        ("a.csv", '1,"Buses are late, and dirty."\n2,"Fix the roads, now."\n'),
        ("a.csv", 'id,text\n1,"Buses are late, and dirty."\n   \n2,"Fix the roads, now."\n'),
        ("a.csv", 'text\n"Buses are late, and dirty."\n   \n"Fix the roads, now."\n'),
        ("a.csv", "sep=;\nwho;view\nAl;Buses are late, and dirty.\nJo;Fix the roads, now.\n"),
        ("a.json", '[\n "Buses are late, and dirty.",\n "Fix the roads, now."\n]'),
    ],
)
def test_the_texts_are_found(name, content):
    assert read(content, name) == [("Buses are late, and dirty.",), ("Fix the roads, now.",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("likes,dislikes\nthe new park bench,the old bus stop\n", "has texts in 'likes', 'dislikes'"),
        ("id,text\n1,Buses are late, and dirty\n", "line 2 has 3 cells"),
        ('id,text\n1,"Buses, late\n2,Fix it\n', "from line 2 do not pair up"),
        ('{"text": "a"}\n{"text":', "line 2 is not JSON"),
        (b"PK\x03\x04 cut", "no intact xlsx"),
        (b"%PDF-1.7", "a PDF"),
        ("", "empty"),
    ],
)
def test_a_fault_is_named(content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_written_text_stays_text():
    cells = ["=1+1", "@SUM(A1)", "- cheap", "-1.5", "a\rb", "\x1b[2J\u2028", "_x0041_"]
    rows = [{"text": cell, "n": float("nan")} for cell in cells]
    written = csv.reader(io.StringIO("".join(delimited_lines(rows, ["text"], ",")), newline=""))
    assert [cell for (cell,) in written] == ["text", "'=1+1", "'@SUM(A1)", "'- cheap", *cells[3:]]
    lines = "".join(json_lines(rows)).splitlines()
    assert [*map(json.loads, lines)] == [{"text": cell, "n": None} for cell in cells]
    write_workbook(rows, ["text"], Path("a.xlsx"))
    assert {cell.data_type for (cell,) in load_workbook("a.xlsx").active} == {"s"}
    assert [row["text"] for row in open_table("a.xlsx").rows()] == cells
