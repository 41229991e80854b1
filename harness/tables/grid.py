"""From the rows of cells of a text file or a sheet to a table with named columns."""

import logging
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, zip_longest

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.tables import limits, names
from harness.tables.header import (
    MOST_TITLE_ROWS,
    column_names,
    extra_header_rows,
    find_header,
    is_subtotal,
    is_total,
)
from harness.tables.options import Reading
from harness.tables.table import Cells, Table, first_rows
from harness.tables.workbook import native

log = logging.getLogger(__name__)

Grid = Callable[[], Iterator[Cells]]
"""Each call starts at the first row."""


@dataclass(frozen=True)
class _Layout:
    first_data_row: int
    header: list[Cells] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.header:
            return "no header"
        first, last = self.header[0].number, self.header[-1].number
        return f"header in row {first}" if first == last else f"header in rows {first}-{last}"


def bounded(rows: Iterator[Cells], most: int) -> Iterator[Cells]:
    return limits.at_most(rows, most, spare=MOST_TITLE_ROWS + 4)


def table_of(name: str, grid: Grid, reading: Reading, most: int, *, may_split_texts: bool) -> Table:
    """`may_split_texts` is for a separator that texts hold too: a long row is then likely a text cut up."""
    layout = _find_layout(name, grid, reading)
    header = layout.header[0].cells if layout.header else []

    def body() -> Iterator[Cells]:
        rows = dropwhile(lambda row: row.number < layout.first_data_row, grid())
        # Exports that were joined end to end have a header each.
        return (row for row in rows if row.cells != header or len(header) < 2)

    head = first_rows(body())
    room = len(header) or max((len(row.cells) for row in head), default=1)
    width, longer, above, last = _extent(header) or 1, None, list[str](), list[str]()
    numbers, totals = array("L"), dict[int, None]()
    for row in bounded(body(), most):
        if numbers and is_subtotal(row.cells, above):
            totals[row.number] = None
        else:
            numbers.append(row.number)
            above = row.cells
        width, last = max(width, _extent(row.cells)), row.cells
        limits.check_width(width)
        if width > room and may_split_texts:
            raise UsageError(
                f"line {row.line} has {width} cells, but the table has {room} columns. "
                "Put quotation marks around any text that holds the separator"
            )
        longer = longer or (row if header and width > room else None)
    limits.check_width(width)
    if may_split_texts and not header:
        fewest = min((len(row.cells) for row in head), default=0)
        longer = next((row for row in head if len(row.cells) > fewest and row.cells[-1][:1] == " "), None)
    if longer:
        log.warning(
            "Row %d of %s has more cells than others. If a text there holds the separator, put quotation "
            "marks around it.",
            longer.number,
            name,
        )
    if len(numbers) > 1 and last is above and is_total(last):
        totals[numbers.pop()] = None
    if totals:
        has = "have" if len(totals) > 1 else "has"
        log.warning("Skipping %s of %s, which %s totals.", names.rows([*totals]), name, has)
    # A survey's second header row names the columns that its first leaves blank.
    stacked = zip_longest(*(row.cells for row in layout.header[:2]), fillvalue="")
    columns = column_names([next(filter(str.strip, cells), "") for cells in stacked], width)
    blank: Row = dict.fromkeys(columns, "")

    def rows() -> Iterator[Row]:
        for row in body():
            if row.number not in totals:
                yield blank | dict(zip(columns, map(native, row.cells), strict=False))

    return Table(name, columns, rows, numbers, (str(layout),))


def _find_layout(name: str, grid: Grid, reading: Reading) -> _Layout:
    given = reading.header_rows
    head = first_rows(dropwhile(lambda row: row.number < min(given, default=1), grid()))
    if given and (not head or head[0].number != given[0]):
        raise UsageError(f"row {given[0]}, which --header names, is blank or past its end")
    if not head:
        raise UsageError("it is empty")
    limits.check_width(max(_extent(row.cells) for row in head))
    if reading.has_no_header:
        return _Layout(1)
    if len(given) == 2:
        return _Layout(given[1] + 1, [row for row in head if row.number <= given[1]])
    if not given:
        guess = find_header(head, reading.wanted)
        if guess.start:
            log.warning(
                "Skipping %s as the title of %s: %s. To choose the header's row, %s.",
                f"{guess.start} rows" if guess.start > 1 else "a row",
                name,
                _quoted(head[0]),
                reading.header_advice("ROW or --header none"),
            )
        head = head[guess.start :]
        if not guess.is_sure and guess.is_header:
            _doubt(name, head[0], f"the header. If it is data, {reading.header_advice('none')}")
        elif not guess.is_sure:
            _doubt(name, head[0], f"data. If it is the header, {reading.header_advice(head[0].number)}")
        if not guess.is_header:
            return _Layout(head[0].number)
    header, *body = head
    extra, is_sure = extra_header_rows(header.cells, [row.cells for row in body])
    first = header.number
    if extra and not is_sure:
        advice = reading.header_advice(f"{first}-{first}")
        _doubt(name, body[0], f"a second header row. If it is data, {advice}")
    elif not is_sure:
        advice = reading.header_advice(f"{first}-{body[0].number}")
        _doubt(name, body[0], f"data. If it is a second header row, {advice}")
    return _Layout(head[extra].number + 1, head[: extra + 1])


def _doubt(name: str, row: Cells, choice: str) -> None:
    log.warning("Row %d of %s, %s, is taken as %s.", row.number, name, _quoted(row), choice)


def _quoted(row: Cells) -> str:
    return repr(", ".join(cell.strip() for cell in row.cells if cell.strip())[:60])


def _extent(cells: Sequence[str]) -> int:
    """How many there are, up to the last that is filled."""
    return len(cells) - next((i for i, cell in enumerate(reversed(cells)) if cell.strip()), len(cells))
