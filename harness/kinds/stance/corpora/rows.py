"""Reading the columns of a corpus's table."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.api.errors import UsageError
from harness.storage.decoding import read_text
from harness.tables.columns import named_column, text_of
from harness.tables.options import Reading
from harness.tables.reading import open_table


def csv_rows(path: Path, names: Sequence[str]) -> Iterator[list[str]]:
    table = open_table(path, Reading(columns=names))
    columns = [named_column(table, name) for name in names]
    return ([text_of(row, column).strip() for column in columns] for row in table.rows())


def unquoted_rows(path: Path, names: Sequence[str], *, has_header: bool = True) -> list[list[str]]:
    """Of a file with tabs between its cells, in which a quotation mark is plain text."""
    lines = io.StringIO(read_text(path))
    rows = csv.DictReader(lines, None if has_header else names, delimiter="\t", quoting=csv.QUOTE_NONE)
    try:
        return [[row[name].strip() for name in names] for row in rows]
    except (KeyError, AttributeError, csv.Error):
        raise UsageError(f"{path} is damaged: line {rows.line_num} needs {', '.join(names)}.") from None
