"""ArgKP-2021: arguments with their stances, and the key points that they make."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import UsageError
from harness.kinds.stance.corpora.rows import csv_rows
from harness.kinds.stance.protocols import CON, PRO, LabelledStance
from harness.storage.downloads import Source

SPLITS = ("train", "dev", "test")
_STANCES = {"1": PRO, "-1": CON}


@dataclass(frozen=True)
class Split:
    arguments: Mapping[str, LabelledStance]
    """By id, as the key points are."""
    key_points: Mapping[str, LabelledStance]
    matches: Mapping[tuple[str, str], bool]
    """By an argument's id and a key point's. The annotators left the other pairs undecided."""


def read_argkp(folder: Path) -> dict[str, Split]:
    return {name: _read_split(folder, name) for name in SPLITS}


def _read_split(folder: Path, name: str) -> Split:
    arguments = _statements(folder / f"arguments_{name}.csv", "arg_id", "argument")
    key_points = _statements(folder / f"key_points_{name}.csv", "key_point_id", "key_point")
    matches, path = {}, folder / f"labels_{name}.csv"
    for number, (argument, point, label) in enumerate(csv_rows(path, ("arg_id", "key_point_id", "label")), 1):
        if argument not in arguments or point not in key_points or label not in ("0", "1"):
            raise UsageError(f"{path}, row {number} is not a known argument and key point, with 0 or 1.")
        matches[argument, point] = label == "1"
    sides = {(point.topic, point.stance) for point in key_points.values()}
    if bare := [id_ for id_, argument in arguments.items() if (argument.topic, argument.stance) not in sides]:
        raise UsageError(f"{folder} is incomplete: {bare[0]} has no key point on its topic and side.")
    return Split(arguments, key_points, matches)


def _statements(path: Path, id_column: str, text_column: str) -> dict[str, LabelledStance]:
    found = {}
    rows = csv_rows(path, (id_column, text_column, "topic", "stance"))
    for number, (id_, text, topic, stance) in enumerate(rows, 1):
        if not (id_ and text and topic and stance in _STANCES) or id_ in found:
            raise UsageError(f"{path}, row {number} is not a new id, a text, a topic and 1 or -1.")
        found[id_] = LabelledStance(text, topic, _STANCES[stance])
    if not found:
        raise UsageError(f"{path} is empty.")
    return found


def _size(folder: Path) -> str:
    return f"{sum(len(split.arguments) for split in read_argkp(folder).values()):,} arguments"


def _verify(folder: Path) -> None:
    read_argkp(folder)


ARGKP = Source(
    name="argkp",
    licence="CDLA-Sharing 1.0",
    citation="Bar-Haim et al., ACL 2020; Friedman et al., ArgMining 2021.",
    url="https://github.com/IBM/KPA_2021_shared_task/archive/2f5e2d5.zip",
    contents=tuple(f"{part}_{name}.csv" for part in ("arguments", "key_points", "labels") for name in SPLITS),
    verify=_verify,
    size=_size,
)
