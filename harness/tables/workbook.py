"""The cells of an xlsx workbook."""

import logging
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from harness.api.errors import UsageError, explain
from harness.tables.delimited import Cells
from harness.tables.header import named_header, wanted_header

log = logging.getLogger(__name__)

_LARGEST = 2**30
_SAMPLE = 200


class _Shown(str):
    """A number, date or truth value. It is text only while the header is sought."""

    value: Any


def native(cell: str) -> Any:
    return cell.value if isinstance(cell, _Shown) else cell


def sheet_reader(path: Path, wanted: Collection[str]) -> Callable[[], Iterator[Cells]]:
    """Of the first visible sheet with the wanted columns or usual ones, or else with the most text."""
    with _opened(path) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        heads = {sheet.title: [row for _, row in islice(_cells(sheet), _SAMPLE)] for sheet in visible}
    if not (filled := [title for title, head in heads.items() if head]):
        raise UsageError("it is empty")
    finders = (wanted_header, named_header)
    headed = [
        t for find in finders for t in filled if find(heads[t], wanted) not in (None, len(heads[t]) - 1)
    ]
    title = headed[0] if headed else max(filled, key=lambda t: sum(len("".join(row)) for row in heads[t]))
    if len(filled) > 1:
        log.warning("The workbook has %d sheets with content. Only %r is read.", len(filled), title)

    def cells() -> Iterator[Cells]:
        with _opened(path) as book:
            yield from _cells(book[title])

    return cells


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise UsageError("it unpacks to more than 1 GiB. Save it as .csv")
        with path.open("rb") as file:
            # It warns of styles and extensions, which are not read.
            warnings.filterwarnings("ignore", module="openpyxl")
            yield load_workbook(file, read_only=True, data_only=True)
    except UsageError:
        raise
    except Exception as error:
        # A damaged workbook fails in zipfile, in the XML parser, or anywhere in openpyxl.
        raise UsageError(f"it is no intact xlsx workbook ({explain(error)})") from error


def _cells(sheet: Any) -> Iterator[Cells]:
    from openpyxl.utils.escape import unescape

    def shown(value: Any) -> str:
        if value is None or isinstance(value, str):
            return unescape(value or "").replace("\r\n", "\n")
        text = _Shown(value)
        text.value = value
        return text

    # Some programs store a wrong size.
    sheet.reset_dimensions()
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(map(str.strip, row := [*map(shown, values)])):
            yield line, row
