"""Predictions made elsewhere, whose cells may all be text."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from harness.api.errors import UsageError
from harness.api.examples import Row


def by_id(given: Sequence[Row], ids: Iterable[object]) -> list[Row]:
    """The one row for each id."""
    found: dict[str, Row] = {}
    for row in given:
        if found.setdefault(name := str(row.get("id")).strip(), row) != row:
            raise UsageError(f"The id {name} has two rows that differ.")
    wanted = [str(id_) for id_ in ids]
    if missing := [id_ for id_ in wanted if id_ not in found]:
        raise UsageError(
            f"{len(missing):,} of the {len(wanted):,} inputs have no row, such as the id {missing[0]}."
        )
    return [found[id_] for id_ in wanted]


def listed(row: Row, name: str) -> list[Any]:
    """A field that is a list, or a list as JSON."""
    try:
        value = json.loads(row[name]) if isinstance(row[name], str) else row[name]
    except (KeyError, ValueError):
        value = None
    if not isinstance(value, list):
        raise UsageError(f"The id {row['id']} needs a list as its {name}.")
    return value


def number(row: Row, name: str) -> float:
    """A field that is a finite number, perhaps as text with a decimal comma."""
    given: Any = row.get(name)
    try:
        value = float(given.replace(",", ".") if isinstance(given, str) else given)
    except (TypeError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise UsageError(f"The id {row['id']} needs a number as its {name}, and has {given!r}.")
    return value
