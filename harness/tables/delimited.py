"""Telling how a text file separates and quotes its cells."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import dropwhile, islice
from typing import Any

from harness.api.errors import UsageError
from harness.tables.header import named_header

log = logging.getLogger(__name__)

Lines = Callable[[], Iterator[str]]
"""Reads the file from its start."""
Cells = tuple[int, list[str]]
"""A row, with the number of the line on which it starts."""

SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"
_SAMPLE = 200
# Excel obeys such a first line.
_DECLARATION = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

csv.field_size_limit(2**31 - 1)


def read_cells(lines: Lines, separator: str, quoted: bool, *, strict: bool = False) -> Iterator[Cells]:
    """The rows that are not blank. In a single column, a lone `""` is a row with an empty text."""
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    last: deque[str] = deque(maxlen=1)

    def watched() -> Iterator[str]:
        for line in lines():
            last.append(line)
            yield line

    spaced = quoted and _is_spaced(lines, separator)
    reader = csv.reader(
        watched(), delimiter=separator, quoting=quoting, skipinitialspace=spaced, strict=strict
    )
    start = 1
    try:
        for cells in reader:
            is_declaration = start == 1 and _DECLARATION.fullmatch(separator.join(cells))
            is_empty_text = separator == _NO_SEPARATOR and cells == [""] and '"' in last[0]
            if (any(map(str.strip, cells)) or is_empty_text) and not is_declaration:
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"the quotation marks in the row from line {start} do not pair up") from error


def _is_spaced(lines: Lines, separator: str) -> bool:
    """Whether the space after a separator is layout. Otherwise it is text, which offsets count."""
    head = [line for line in islice(lines(), _SAMPLE) if separator in line]
    return any(f'{separator} "' in line for line in head) or all(f"{separator} " in line for line in head)


def find_separator(lines: Lines, candidates: str, wanted: Collection[str]) -> str | None:
    """The one that gives most rows the same number of cells. None if the file is a single column."""
    if declared := _DECLARATION.fullmatch(next(lines(), "")):
        return declared[1]
    first = next(lines(), "")
    has_one_name = not set(first) & set(SEPARATORS) and named_header([[first]], wanted) == 0
    found = []
    for separator in candidates:
        for quoted in (True, False):
            rows = [cells for _, cells in islice(read_cells(lines, separator, quoted), _SAMPLE)]
            header = named_header(rows, wanted)
            named = header is not None and _is_terse(rows[header])
            for width, count in Counter(len(cells) for cells in rows if len(cells) > 1).most_common(1):
                if quoted or separator == "\t":
                    found.append((named, count / len(rows), -candidates.index(separator), width, separator))
    named, share, *_, separator = max(found, default=(False, 0.0, 0, 0, ""))
    is_regular = share > 0.6 and not has_one_name and not _is_punctuation(lines, separator)
    return separator if named or is_regular else None


def _is_punctuation(lines: Lines, mark: str) -> bool:
    """Whether it always has a space after it and words before it, as in a sentence."""
    rows = [line.split(mark) for line in islice(lines(), _SAMPLE) if mark in line]
    spaced = all(re.match(r' [^"]|\d{3}\b', cell) for cells in rows for cell in cells[1:])
    return mark in ",;" and spaced and any(len(cells[0].split()) > 1 for cells in rows)


def _is_terse(cells: list[str]) -> bool:
    return len(cells) > 1 and sum(len(cell.split()) <= 3 for cell in cells) >= len(cells) / 2


def cell_reader(lines: Lines, separator: str | None) -> Callable[[], Iterator[Cells]]:
    """Quotation marks enclose cells if they do so throughout. In many TSV files they are plain text."""
    mark = separator or _NO_SEPARATOR
    try:
        rows = sum(1 for _ in read_cells(lines, mark, quoted=True, strict=True))
    except UsageError as error:
        widths = _plain_widths(lines, mark)
        if separator and not (len(widths) == 1 or (mark == "\t" and 1 not in widths)):
            raise
        if separator is None:
            log.warning("Each line is read as it stands, because %s.", error)
        return partial(read_cells, lines, mark, quoted=False)
    # Two stray marks can pair up by chance, and enclose whole rows.
    swallows = mark == "\t" and len(widths := _plain_widths(lines, mark)) == 1 and widths.total() > rows
    return partial(read_cells, lines, mark, quoted=not swallows)


def _plain_widths(lines: Lines, separator: str) -> Counter[int]:
    """Of the rows below any title, if quotation marks are text."""
    widths = (len(cells) for _, cells in read_cells(lines, separator, quoted=False))
    return Counter(dropwhile(lambda width: width == 1, widths))
