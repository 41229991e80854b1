"""Finding a table's header, if it has one, below any title."""

import re
from collections.abc import Collection, Sequence
from statistics import median

from harness.tables.names import normal

_MOST_TITLE_ROWS = 20
_FIGURE = re.compile(r"[-+]?[\d.,:/ T-]*\d[\d.,:/ Z%-]*")

Rows = Sequence[Sequence[str]]


def find_header(rows: Rows, known: Collection[str]) -> tuple[int, bool]:
    """How many of the first rows are a title, and whether the next one is a header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if any(normal(cell) in known for cell in row) and not any(map(_is_figure, row)):
            # In a single column, little sets a title apart from data.
            is_below_title = max(filled[:index], default=0) < filled[index] or (
                max(filled) == 1 and index < 4
            )
            if is_below_title and (index == 0 or all(_is_name(cell) for cell in row)):
                return index, True
    usual = median(filled)
    start = next(index for index, count in enumerate(filled) if count > 1 or count >= usual)
    if start < _MOST_TITLE_ROWS and _is_header(rows[start], rows[start + 1 :]):
        return start, True
    # Without a header, a row that lacks cells may as well be data.
    return next((i for i, row in enumerate(rows[: start + 1]) if len(row) > 1 or usual < 2), 0), False


def column_names(header: Sequence[str], width: int) -> list[str]:
    """Distinct names. A column without one is `column_1` and so on."""
    names: list[str] = []
    for number, cell in enumerate([*header, *[""] * width][:width], 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names.append(name)
    return names


def _is_header(row: Sequence[str], body: Rows) -> bool:
    """Whether it has words above figures, or short names above long texts."""
    if any(map(_is_figure, row)):
        return False
    below = [[cells[i] for cells in body if i < len(cells) and cells[i].strip()] for i in range(len(row))]
    columns = [(cell, column) for cell, column in zip(row, below, strict=True) if cell.strip() and column]
    if any(all(map(_is_figure, column)) for _, column in columns):
        return True
    return all(map(_is_name, row)) and any(
        median(len(each.split()) for each in column) > 2 * len(cell.split()) + 1 for cell, column in columns
    )


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))


def _is_name(cell: str) -> bool:
    return len(cell.split()) <= 3 and not cell.rstrip().endswith((".", "!"))
