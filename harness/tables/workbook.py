"""The cells of an xlsx workbook."""

import logging
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from harness.errors import UsageError, explain
from harness.tables.delimited import Cells
from harness.tables.names import normal

log = logging.getLogger(__name__)

_LARGEST = 2**30
_SAMPLE = 200


def sheet_reader(path: Path, known: Collection[str]) -> Callable[[], Iterator[Cells]]:
    """Of the first visible sheet with a known header, or else of the one that starts with the most text."""
    with _opened(path) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        heads = {sheet.title: [row for _, row in islice(_cells(sheet), _SAMPLE)] for sheet in visible}
    if not (filled := [title for title, head in heads.items() if head]):
        raise UsageError("it is empty")
    headed = [t for t in filled if any(normal(cell) in known for row in heads[t][:-1][:20] for cell in row)]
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
            if sum(each.file_size for each in archive.infolist()) > _LARGEST:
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

    # Some programs store a wrong size.
    sheet.reset_dimensions()
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = ["" if value is None else unescape(str(value)).replace("\r\n", "\n") for value in values]
        if any(map(str.strip, row)):
            yield line, row
