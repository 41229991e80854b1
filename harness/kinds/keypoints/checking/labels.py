"""Reading a checked file: a sample, a workbook whose rows were corrected, or any table of labels."""

import json
import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.kinds.keypoints.checking.frame import Frame, offered
from harness.kinds.keypoints.points import Point, points_as_written
from harness.kinds.keypoints.questions import Question
from harness.kinds.stance.corpora.labelled import plain_label
from harness.kinds.stance.protocols import CON, PRO
from harness.kinds.stance.scales import side_named
from harness.tables import names
from harness.tables.columns import find_column, text_of
from harness.tables.options import SecondFile
from harness.tables.reading import Source, open_table
from harness.tables.table import Table
from harness.texts.cleaning import clean_text

log = logging.getLogger(__name__)

Model = TypeVar("Model", bound=BaseModel)

ROWS_SHEET, SAMPLE_SHEET, NO_POINTS = "Rows", "Sample", "none"
_ROLES = ("stance", "points", "drawn", "frame", "question", "topic", "as_written")
_POINT_COLUMN = re.compile(r"point (.+?)(?:: .*)?", re.DOTALL)


class AsWritten(BaseModel):
    """A workbook's row as we wrote it. What still stands so is the model's answer, and no one's label."""

    version: Literal[1] = 1
    stance: str | None = None
    points: list[str] = []
    checked: list[str] = []
    """The cells that held a person's label already."""


@dataclass(frozen=True)
class Label:
    place: str
    key: str
    """Of its text."""
    topic: str
    stance: str | None
    points: frozenset[str] | None
    """None if they were not checked."""
    offered: Mapping[str, str] | None
    """The points that the person could choose from, if that is known, as `frame.offered` gives them."""
    is_drawn: bool
    frame: Frame | None


def text_key(text: str) -> str:
    """Our CSV puts an apostrophe before what a spreadsheet would run."""
    return text.lstrip("' ")


def point_column(id_: str, heading: str | None) -> str:
    return f"point {id_}: {heading[:80]}" if heading else f"point {id_}"


def read_labels(checked: Any, questions: Sequence[Question]) -> dict[str, list[Label]]:
    """By the name of their question. `checked` is a file, a list of files, or rows."""
    is_list = isinstance(checked, list | tuple) and all(isinstance(file, str | Path) for file in checked)
    labels: dict[str, list[Label]] = {question.name: [] for question in questions}
    for source in [] if checked is None else checked if is_list else [checked]:
        for question, label in _read(source, questions):
            labels[question].append(label)
    return labels


def _read(source: Source, questions: Sequence[Question]) -> Iterator[tuple[str, Label]]:
    table = open_table(source, SecondFile(usual_sheets=[ROWS_SHEET, SAMPLE_SHEET]), texts=2)
    columns = _columns(table, questions)
    marks = {found[1]: column for column in table.columns if (found := _POINT_COLUMN.fullmatch(column))}
    listed = points_as_written(source)
    ids = {point.id for question in questions for points in question.points.values() for point in points}
    offers: dict[tuple[str, str], Mapping[str, str]] = {}
    count = 0
    for number, row in table.numbered():
        cells = {role: clean_text(text_of(row, column)) for role, column in columns.items()}
        place = f"{table.name}, row {number}"
        stance, points = _stance(cells["stance"], place), _ids(row.get(columns["points"] or ""), ids)
        if cells["as_written"]:
            written = _parsed(AsWritten, cells["as_written"], place)
            stance = stance if stance != written.stance or "stance" in written.checked else None
            points = _corrected(written, points, _marked(row, marks, place))
        is_drawn = _is_yes(cells["drawn"], place)
        if cells["text"] and (stance or points is not None or is_drawn):
            frame = _parsed(Frame, cells["frame"], place) if cells["frame"] else None
            if listed and (scope := (cells["question"], cells["topic"])) not in offers:
                offers[scope] = offered(p for p in listed if _is_in(p, *scope))
            offer = frame.points if frame else offers.get((cells["question"], cells["topic"]))
            label = Label(
                place, text_key(cells["text"]), cells["topic"], stance, points, offer, is_drawn, frame
            )
            count += bool(stance or points is not None)
            yield _question(cells["question"], questions, place), label
    log.log(logging.INFO if count else logging.WARNING, "%s has labels on %s rows.", table.name, f"{count:,}")


def _columns(table: Table, questions: Sequence[Question]) -> dict[str, str | None]:
    """A workbook of one question has the user's own columns, whatever those are called."""
    columns = {role: find_column(table, [role]) for role in _ROLES}
    named = [q.column for q in questions if len(questions) == 1 and names.normal(q.column) not in _ROLES]
    columns["text"] = find_column(table, [*named, *names.TEXT])
    if columns["as_written"]:
        columns |= dict.fromkeys(["drawn", "frame", *["question"] * (columns["text"] in named)])
    if not (columns["text"] and (columns["stance"] or columns["points"])):
        raise UsageError(
            f"{table.name} needs a column 'text', and 'stance' or 'points'. "
            f"It has {names.listed(table.columns)}."
        )
    is_users_table = columns["as_written"] or columns["text"] != find_column(table, ["text"])
    if not is_users_table and (unused := [c for c in table.columns if c not in (*columns.values(), "row")]):
        log.warning("%s: %s is not used.", table.name, names.listed(unused))
    return columns


def _is_in(point: Point, question: str, topic: str) -> bool:
    is_on_topic = not (topic and point.topic) or names.normal(topic) == names.normal(point.topic or "")
    return is_on_topic and point.question in ("", question)


def _question(cell: str, questions: Sequence[Question], place: str) -> str:
    """By its name, its column, its claim or its number."""
    if len(questions) == 1 and not cell:
        return questions[0].name
    for calls in zip(
        *((q.name, q.column, q.options.topic or "", str(n)) for n, q in enumerate(questions, 1)), strict=True
    ):
        if cell and (called := [*map(names.normal, calls)]).count(names.normal(cell)) == 1:
            return questions[called.index(names.normal(cell))].name
    wanted = names.listed([question.name for question in questions])
    raise UsageError(f"{place}: the column 'question' needs one of {wanted}, and has {cell!r:.60}.")


def _stance(cell: str, place: str) -> str | None:
    if cell and not side_named(cell):
        raise UsageError(f"{place}: the stance {cell!r:.60} is not pro, con or neutral.")
    return side_named(cell)


def _is_yes(cell: str, place: str) -> bool:
    answer = {"": CON, "0": CON, "x": PRO}.get(plain_label(cell)) or side_named(cell)
    if answer not in (PRO, CON):
        raise UsageError(f"{place}: {cell!r:.60} is not yes or no, nor 1 or 0.")
    return answer == PRO


def _ids(cell: object, known: Collection[str]) -> frozenset[str] | None:
    """Between semicolons, or in the list that `keypoints` gives each row."""
    with suppress(ValueError, TypeError, KeyError):
        listed = json.loads(cell) if isinstance(cell, str) and cell.startswith("[") else cell
        if isinstance(listed, list):
            return frozenset(str(point["id"] if isinstance(point, dict) else point) for point in listed)
    if not (text := clean_text(text_of({"points": cell}, "points"))):
        return None
    if text in known:
        return frozenset([text])
    parts = [
        part.strip()
        for piece in text.split(";")
        for part in ([piece] if piece.strip() in known else piece.split(","))
    ]
    spelt = {id_.casefold(): id_ for id_ in known}
    return frozenset(
        part if part in known else spelt.get(plain_label(part), plain_label(part))
        for part in parts
        if part and part.casefold() != NO_POINTS
    )


def _marked(row: Row, marks: Mapping[str, str], place: str) -> dict[str, bool]:
    """The point's own columns of 0 and 1."""
    return {
        id_: _is_yes(cell, place) for id_, column in marks.items() if (cell := text_of(row, column).strip())
    }


def _corrected(
    written: AsWritten, listed: frozenset[str] | None, marked: Mapping[str, bool]
) -> frozenset[str] | None:
    """A point is added or removed in either the list or its own column. None if neither was touched."""
    before = frozenset(written.points)
    changed = {id_ for id_, is_marked in marked.items() if is_marked != (id_ in before)}
    changed |= set() if listed is None else listed ^ before
    return before ^ changed if changed or ("points" in written.checked and listed is not None) else None


def _parsed(form: type[Model], cell: str, place: str) -> Model:
    try:
        return form.model_validate_json(cell)
    except ValidationError:
        raise UsageError(
            f"{place}: {cell!r:.60} is not what was written there. It was edited, or is from a later release."
        ) from None
