"""A list, where a setting takes one value, stands for a run with each."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from math import prod

from pydantic import ValidationError

from harness.api.errors import UsageError
from harness.api.systems import System

_MOST_POINTS = 1000


def sweep(name: str, system: System, changes: Mapping[str, object]) -> Iterator[dict[str, object]]:
    """Every combination. Without a list, that is the changes themselves."""
    changes = {key: _from_json(system, key, value) for key, value in changes.items()}
    lists = {key: value for key, value in changes.items() if isinstance(value, list)}
    swept = {key: values for key, values in lists.items() if not _takes(system, key, values)}
    if empty := [key for key, values in swept.items() if not values]:
        raise UsageError(f"{name}.{empty[0]} is an empty list, so there is nothing to try.")
    if (count := prod(map(len, swept.values()))) > _MOST_POINTS:
        raise UsageError(f"The sweep of {name} has {count:,} points, and the limit is {_MOST_POINTS:,}.")
    for values in product(*swept.values()):
        yield {**changes, **dict(zip(swept, values, strict=True))}


def _from_json(system: System, key: str, given: object) -> object:
    """On the command line, a list or a table is JSON. For a setting that takes text, it stays text."""
    if isinstance(given, str) and given.startswith(("[", "{")) and not _takes(system, key, given):
        with suppress(ValueError):
            return json.loads(given)
    return given


def _takes(system: System, key: str, values: object) -> bool:
    try:
        type(system).model_validate({key: values})
    except ValidationError as error:
        return not any(fault["loc"][:1] == (key,) for fault in error.errors())
    except (AttributeError, TypeError):
        # A validator of the system's own did not expect a list.
        return False
    return True
