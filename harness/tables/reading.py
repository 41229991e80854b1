"""The one reader, for CSV, TSV, JSON Lines, xlsx, plain text, standard input and rows in memory.

A file is read through before any row is handed on, so a fault in its last line shows at once. It is then
read again row by row, so memory does not grow with it.
"""

import json
import logging
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Any, BinaryIO

from harness.api.errors import UsageError
from harness.api.examples import Pair, Row
from harness.storage.decoding import json_values, read_lines
from harness.tables.delimited import SEPARATORS, Cells, Lines, cell_reader, find_separator, read_cells
from harness.tables.header import column_names, find_header, named_header
from harness.tables.workbook import native, sheet_reader

log = logging.getLogger(__name__)

Source = str | Path | Iterable[str | Sequence[str] | Mapping[str, Any]]
"""A file, `-` for standard input, or rows: texts, tuples, dicts or a data frame."""

_SAMPLE = 200
_FENCE = re.compile(r"```\w*\s*")
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file, or a locked one. Save it as .xlsx or .csv",
    b"%PDF": "a PDF. Save its text as .txt or .csv",
    b"\x1f\x8b": "compressed. Unpack it first",
}


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    """Each call starts at the first row."""

    def sample(self) -> list[Row]:
        return list(islice(self.rows(), _SAMPLE))


def open_table(source: Source, wanted: Collection[str] = (), *, texts: int = 1) -> Table:
    """`wanted` names columns, which tell the header and the sheet. Rows have `texts` texts each."""
    if not isinstance(source, str | Path):
        return _from_records("The input", partial(iter, _records_in(source)))
    if str(source) == "-":
        return _from_pipe(sys.stdin.buffer, "The input", wanted, texts)
    # Unlike Path's, this test bears a name that is too long, such as a text given by mistake.
    if not os.access(path := Path(source).expanduser(), os.F_OK):
        raise UsageError(f"There is no file at {str(source)[:200]}.")
    if path.is_dir():
        raise UsageError(f"{source} is a folder, not a file.")
    if path.is_file():
        return _unchanging(_from_file(path := path.absolute(), str(source), wanted, texts), path)
    with path.open("rb") as pipe:
        return _from_pipe(pipe, str(source), wanted, texts)


def _unchanging(table: Table, path: Path) -> Table:
    """Results are worked out when they are first read, and the file may be another by then."""

    def stamp() -> tuple[int, int] | None:
        return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None

    def rows() -> Iterator[Row]:
        if stamp() != checked:
            raise UsageError(f"{table.name} changed before its results were worked out. Run it again.")
        return table.rows()

    checked = stamp()
    return replace(table, rows=rows)


def _records_in(given: Any) -> list[Any]:
    if hasattr(given, "columns") and hasattr(given, "isna"):
        # A data frame has several ways to say that a cell is empty.
        return list(given.astype(object).mask(given.isna(), None).to_dict("records"))
    if isinstance(given, Mapping):
        raise UsageError("Give a list of rows, and not one dict.")
    return list(given)


def _from_pipe(pipe: BinaryIO, name: str, wanted: Collection[str], texts: int) -> Table:
    """A pipe can be read only once, so a copy of it lasts as long as the table."""
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
        with path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        table = _from_file(path, name, wanted, texts)
        weakref.finalize(table, stack.pop_all().close)
    return table


def _from_file(path: Path, name: str, wanted: Collection[str], texts: int) -> Table:
    with path.open("rb") as file:
        magic = file.read(4)
    try:
        for start, what in _NOT_TEXT.items():
            if magic.startswith(start):
                raise UsageError(f"it is {what}")
        if magic == b"PK\x03\x04":
            return _from_cells(name, sheet_reader(path, wanted), wanted)
        return _from_text(name, _unfenced(read_lines(path)), path.suffix.lower(), wanted, texts)
    except UsageError as error:
        raise UsageError(f"{name} cannot be read: {error}.") from error


def _unfenced(lines: Lines) -> Lines:
    """A language model's answer often comes as a block of Markdown code."""
    if not _FENCE.fullmatch(next(lines(), "")):
        return lines
    return lambda: ("\n" if _FENCE.fullmatch(line) else line for line in lines())


def _from_text(name: str, lines: Lines, suffix: str, wanted: Collection[str], texts: int) -> Table:
    first = next((line.strip() for line in lines() if line.strip()), "")
    if (
        suffix in (".json", ".jsonl", ".ndjson")
        or first in ("[", "{")
        or first.startswith(('{"', '[{"', '["'))
    ):
        return _from_records(name, partial(_json_records, lines, texts))
    is_table = suffix in (".csv", ".tsv", ".tab") or texts > 1
    separator = find_separator(lines, SEPARATORS, wanted)
    if is_table:
        return _from_cells(name, cell_reader(lines, separator), wanted)
    # Anything else is prose, a text a line, unless it has tabs throughout or a header.
    if separator is not None:
        cells = partial(read_cells, lines, separator, quoted=True)
        head = [row for _, row in islice(cells(), _SAMPLE)]
        if separator == "\t" or _has_plain_header(head, wanted):
            return _from_cells(name, cell_reader(lines, separator), wanted)
    elif named_header([[first]], wanted) == 0:
        return _from_cells(name, cell_reader(lines, None), wanted)
    return _from_records(name, lambda: (line.strip() for line in lines() if line.strip()))


def _has_plain_header(head: Sequence[Sequence[str]], wanted: Collection[str]) -> bool:
    """One that is not just a sentence with commas."""
    start, headed = find_header(head, wanted)
    is_named = named_header(head, wanted) is not None
    return headed and len(head[start]) > 1 and (is_named or all(len(c.split()) < 2 for c in head[start]))


def _from_cells(name: str, cells: Callable[[], Iterator[Cells]], wanted: Collection[str]) -> Table:
    head = [row for _, row in islice(cells(), _SAMPLE)]
    if not head:
        raise UsageError("it is empty")
    start, headed = find_header(head, wanted)
    room = len(head[start]) if headed else max(map(len, head[start:]))
    width = 1
    for line, row in islice(cells(), start, None):
        width = max(width, len(row) - next((i for i, cell in enumerate(row[::-1]) if cell.strip()), len(row)))
        if width > room:
            raise UsageError(
                f"line {line} has {width} cells, but the table has {room} columns. "
                "Put quotation marks around any text that holds the separator"
            )
    if start:
        title = " ".join(" ".join(head[0]).split())[:60]
        log.warning(
            "Skipping %s as the title of %s: %r", f"{start} rows" if start > 1 else "a row", name, title
        )
    columns = column_names(head[start] if headed else [], width)
    blank = dict.fromkeys(columns, "")
    return Table(
        name,
        columns,
        lambda: (
            blank | dict(zip(columns, map(native, row), strict=False))
            for _, row in islice(cells(), start + headed, None)
        ),
    )


def _json_records(lines: Lines, texts: int) -> Iterator[Any]:
    """A value a line, or else a whole file of values or one list of them."""
    is_one_line = len([*islice(filter(str.strip, lines()), 2)]) == 1
    for number, line in enumerate(lines(), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                if line.strip()[-1] not in "[{," or any(map(str.strip, islice(lines(), number - 1))):
                    raise UsageError(f"line {number} is not JSON ({error})") from error
                yield from _json_document("".join(lines()))
                return
            yield from record if _is_list_of_rows(record, is_one_line, texts) else [record]


def _json_document(text: str) -> Iterator[Any]:
    try:
        for value in json_values(text):
            yield from value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not JSON ({error})") from error


def _is_list_of_rows(record: Any, is_whole_file: bool, texts: int) -> bool:
    """Otherwise a list is one row's cells."""
    if not isinstance(record, list):
        return False
    kinds = set(map(type, record))
    return kinds <= {dict} or (
        is_whole_file and (kinds == {list} or (kinds <= {str, NoneType} and texts == 1))
    )


def _from_records(name: str, records: Callable[[], Iterator[Any]]) -> Table:
    def rows() -> Iterator[Row]:
        for record in records():
            if isinstance(record, Mapping):
                yield {str(key): value for key, value in record.items()}
            elif isinstance(record, Pair):
                yield {key: value for key, value in asdict(record).items() if value is not None}
            elif isinstance(record, list | tuple):
                yield dict(zip(column_names([], len(record)), record, strict=True))
            else:
                yield {"text": record}

    return Table(name, list(dict.fromkeys(key for row in rows() for key in row)), rows)
