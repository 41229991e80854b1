"""Choosing an output format, and writing it where it is wanted."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from harness.api.errors import UsageError, unknown
from harness.api.examples import Row
from harness.kinds.structure.formats import dot_lines, write_brat
from harness.storage.atomic import check_unused, new_file, new_folder, new_path
from harness.tables.columns import text_of, whole_characters
from harness.tables.writing import delimited_lines, json_lines, printable, write_workbook

TABLES = ("csv", "tsv", "jsonl", "xlsx")
GROUPS = ("text", *TABLES)
GRAPHS = ("jsonl", "dot", "brat", "csv", "tsv", "xlsx")

_OTHER_NAMES = {"txt": "text", "ndjson": "jsonl", "json": "jsonl", "gv": "dot", "graphviz": "dot"}


def save(
    rows: Iterable[Row],
    columns: Sequence[str],
    text: str,
    output: str | Path | None,
    wanted: str | None,
    offered: Sequence[str],
) -> None:
    """`text` names the column of texts. The first of the `offered` formats is the default."""
    path = None if output is None or str(output) == "-" else Path(output).expanduser()
    writers: dict[str, Callable[[], Iterator[str]]] = {
        "csv": lambda: delimited_lines(rows, columns, ","),
        "tsv": lambda: delimited_lines(rows, columns, "\t"),
        "jsonl": lambda: json_lines(rows),
        "dot": lambda: dot_lines(rows),
        "text": lambda: _group_lines(rows, text),
    }
    chosen = _choose(path, wanted, offered)
    if path is None:
        if chosen not in writers:
            raise UsageError(f"The format {chosen} cannot be printed. Name where it goes with --output.")
        _print(writers[chosen]())
    elif chosen == "brat":
        check_unused(path, output, "--output")
        with new_folder(path.resolve()) as folder:
            write_brat(rows, text, folder)
    elif path.is_dir():
        raise UsageError(f"{output} is a folder, and --output needs a file's name.")
    elif chosen == "xlsx":
        with new_path(path) as partial:
            write_workbook(rows, columns, partial)
    else:
        with new_file(path) as file:
            file.writelines(map(whole_characters, writers[chosen]()))


def _choose(path: Path | None, wanted: str | None, offered: Sequence[str]) -> str:
    name = (wanted or (path.suffix[1:] if path else "")).lower()
    if (name := _OTHER_NAMES.get(name, name)) in offered:
        return name
    if wanted:
        raise unknown("format", wanted, offered)
    return offered[0]


def _print(lines: Iterable[str]) -> None:
    is_terminal = sys.stdout.isatty()
    if isinstance(sys.stdout, io.TextIOWrapper) and not is_terminal:
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    for line in map(whole_characters, lines):
        sys.stdout.write(printable(line) if is_terminal else line)
    sys.stdout.flush()


def _group_lines(rows: Iterable[Row], text: str) -> Iterator[str]:
    """Largest first, each headed by its most central member."""
    clustered = (row for row in rows if row["cluster"] is not None)
    for row in sorted(clustered, key=lambda row: (row["cluster"], not row["central"])):
        line = printable(" ".join(text_of(row, text).split()))
        if row["central"]:
            gap = "\n" if row["cluster"] > 1 else ""
            yield f"{gap}Group {row['cluster']}, size {row['cluster_size']}: {line}\n"
        else:
            yield f"  - {line}\n"
