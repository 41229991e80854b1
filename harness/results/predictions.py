"""Predictions files: one JSON object a line, and no corpus text."""

import json
from collections.abc import Iterable
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.storage.decoding import read_text


def format_rows(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(row, allow_nan=False) + "\n" for row in rows)


def read_rows(path: Path) -> list[Row]:
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not isinstance(row, dict) or not isinstance(row.get("seed"), int):
            raise UsageError(f"{path}, line {number} is not a JSON object with a seed.")
        rows.append(row)
    return rows
