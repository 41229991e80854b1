"""Finding a table's header, if it has one, below any title."""

import re
from collections.abc import Collection, Sequence
from statistics import median

from harness.tables.names import normal, usual_names

_MOST_TITLE_ROWS = 20
_FIGURE = re.compile(r"[-+]?[\d.,:/ T-]*\d[\d.,:/ Z%-]*")

Rows = Sequence[Sequence[str]]


def find_header(rows: Rows, wanted: Collection[str]) -> tuple[int, bool]:
    """How many of the first rows are a title, and whether the next one is a header."""
    if (named := named_header(rows, wanted)) is not None:
        return named, True
    filled = [*map(_filled, rows)]
    usual = median(filled)
    start = next(index for index, count in enumerate(filled) if count > 1 or count >= usual)
    if start < _MOST_TITLE_ROWS and _is_header(rows[start], rows[start + 1 :]):
        return start, True
    # Without a header, a row that lacks cells may as well be data.
    return next((i for i, row in enumerate(rows[: start + 1]) if len(row) > 1 or usual < 2), 0), False


def wanted_header(rows: Rows, wanted: Collection[str]) -> int | None:
    """The first row with every column that the user named."""
    names = {normal(name) for name in wanted if not name.isdecimal()}
    # A comma may be part of a name.
    ways = (names, {normal("".join(wanted))}) if names else ()
    found = (i for i, row in enumerate(rows[:_MOST_TITLE_ROWS]) for way in ways if way <= {*map(normal, row)})
    return next(found, None)


def named_header(rows: Rows, wanted: Collection[str]) -> int | None:
    """The row that has the user's names, or usual ones."""
    if (index := wanted_header(rows, wanted)) is not None:
        return index
    found = [
        index
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS])
        if usual_names(row) and (_is_below_title(rows, index) if index else not _is_data(row))
    ]
    # A title such as "Feedback" or "Author, Ann" has a usual name too, but fewer, or fewer cells.
    return max(found, key=lambda index: (len(usual_names(rows[index])), _filled(rows[index])), default=None)


def column_names(header: Sequence[str], width: int) -> list[str]:
    """Distinct names. A column without one is `column_1` and so on."""
    names: list[str] = []
    for number, cell in enumerate([*header, *[""] * width][:width], 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names.append(name)
    return names


def _is_below_title(rows: Rows, index: int) -> bool:
    title, row, body = rows[:index], rows[index], rows[index + 1 :]
    if not all(_is_name(cell) or _is_question(cell) for cell in row):
        return False
    if max(map(_filled, rows)) == 1:
        # In a single column, little sets a title apart from data.
        return index < 4 and not any(_is_statement(cell) for cells in title for cell in cells)
    is_clear = len(usual_names(row)) > 1
    fitting = sum(len(cells) > 1 and _filled(cells) <= len(row) for cells in body)
    return fitting >= 0.8 * len(body) and all(
        _filled(cells) < _filled(row) or (is_clear and not any(map(_is_statement, cells))) for cells in title
    )


def _is_data(row: Sequence[str]) -> bool:
    return any(map(_is_figure, row)) and not all(_is_name(cell) or _is_question(cell) for cell in row)


def _is_header(row: Sequence[str], body: Rows) -> bool:
    """Whether it has words above figures, or short names above long texts."""
    if any(map(_is_figure, row)) or any(map(_is_statement, row)):
        return False
    below = [[cells[i] for cells in body if i < len(cells) and cells[i].strip()] for i in range(len(row))]
    columns = [(cell, column) for cell, column in zip(row, below, strict=True) if cell.strip() and column]
    if any(all(map(_is_figure, column)) for _, column in columns):
        return True
    if len(row) == 1 and not re.fullmatch(r"\s*[\w-]+\s*", row[0]):
        # Such as "No comment". A header read as data does less harm than a comment lost.
        return False
    return all(map(_is_name, row)) and any(
        median(len(cell.split()) for cell in column) > 2 * len(cell.split()) + 1 for cell, column in columns
    )


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))


def _is_name(cell: str) -> bool:
    return len(cell.split()) <= 3 and not cell.rstrip().endswith((".", "!"))


def _is_question(cell: str) -> bool:
    """A survey's columns are named so."""
    return cell.rstrip().endswith("?")


def _is_statement(cell: str) -> bool:
    return len(cell.split()) > 3 and cell.rstrip().endswith((".", "!"))
