"""Points, and a user's list of them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.kinds.stance.scales import side_named
from harness.tables import names
from harness.tables.columns import check_rows, find_column, text_columns, text_of
from harness.tables.options import SecondFile
from harness.tables.reading import Source, open_table
from harness.tables.table import Table
from harness.tables.topics import spelt_alike
from harness.tables.workbook import sheet_titles
from harness.texts.cleaning import clean_text

log = logging.getLogger(__name__)

MOST_GIVEN = 1000
POINTS_SHEET, RECORD_SHEET, QUOTATIONS_SHEET = "Points", "Record", "Quotations"
COUNTS = ("comments", "people", "weight", "without_campaigns", "estimate", "low", "high")
"""The columns that a workbook has beside each point."""

_WORDINGS = ("text", "description", "definition", "wording", *names.POINT, "name", "label", "title", "code")
_IDS = ("id", "pointid", "keypointid", "themeid", "number", "no", "#", "ref")


@dataclass(frozen=True)
class Point:
    id: str
    text: str
    stance: str | None
    topic: str | None
    """For a user's point, None is every topic."""
    is_found: bool = False
    """In the comments, and not given by the user."""
    name: str = ""
    question: str = ""
    """For a user's point, if the file has those of several."""
    is_deleted: bool = False
    """From a workbook that had it. What made it is not proposed again."""

    @property
    def heading(self) -> str:
        return self.name or self.text


def read_points(source: Source) -> list[Point]:
    """A point without an id gets its place in the list, or the next number that is free."""
    table = open_table(source, SecondFile(usual_sheets=[POINTS_SHEET]), most=MOST_GIVEN * 20)
    if not table.columns:
        raise UsageError(f"{table.name} has no points.")
    columns, former = _columns(table), points_as_written(source)
    check_rows(table, [str(columns["text"])], if_empty=f"That row of {table.name} is no point.")
    rows = [_cells(row, columns) for row in table.rows()]
    points: dict[str, list[Point]] = {}
    taken = {row["id"] for row in rows} | {point.id for point in former}
    for place, (number, row) in enumerate(zip(table.numbers, rows, strict=True), 1):
        if not row["text"]:
            continue
        if row["stance"] and not side_named(row["stance"]):
            raise UsageError(
                f"{table.name}, row {number}: the stance {row['stance']!r:.60} is not pro, con or neutral."
            )
        row["id"] = row["id"] or next(str(free) for free in count(place) if str(free) not in taken)
        taken.add((point := _point(row)).id)
        if any(_overlap(point, earlier) for earlier in points.get(point.id, ())):
            raise UsageError(
                f"{table.name}, row {number}: the id {point.id!r:.60} is that of an earlier point too."
            )
        points.setdefault(point.id, []).append(point)
    if not (listed := [point for same_id in points.values() for point in same_id]):
        raise UsageError(f"{table.name} has no points.")
    kept = {(point.question, point.text) for point in listed}
    return listed + [
        replace(point, is_deleted=True)
        for point in former
        if (point.question, point.text) not in kept
        and not any(_overlap(point, other) for other in points.get(point.id, ()))
    ]


def _overlap(point: Point, other: Point) -> bool:
    """Each question and topic may number its own."""
    scopes = ((point.question, other.question), (point.topic, other.topic))
    return all(one == another or not (one and another) for one, another in scopes)


def _columns(table: Table) -> dict[str, str | None]:
    """By what each holds. Names alone do not tell: "Point" may head numbers, names or sentences."""

    def filled(column: str) -> list[str]:
        return [cell for row in table.sample if (cell := text_of(row, column).strip())]

    def are_sides(column: str) -> bool:
        return bool(filled(column)) and all(
            side_named(cell) and not cell.isdecimal() for cell in filled(column)
        )

    def are_words(column: str) -> bool:
        return any(sum(map(str.isalpha, cell)) > 2 for cell in filled(column)) and not are_sides(column)

    usual = [*dict.fromkeys(filter(None, (find_column(table, [name]) for name in _WORDINGS)))]
    text, name, *_ = [*filter(are_words, usual), None, None]
    try:
        text = text or find_column(table, ["text"]) or text_columns(table, 1)[0]
    except UsageError:
        raise UsageError(
            f"{table.name} needs its points in a column 'text'. It has {names.listed(table.columns)}."
        ) from None
    others = [column for column in table.columns if column != text]
    stance = find_column(table, ["stance", "side"]) or next(filter(are_sides, others), None)
    codes = (column for column in usual if column not in (text, name, stance) and filled(column))
    columns = {
        "id": find_column(table, _IDS) or next((c for c in codes if not are_words(c)), None),
        "text": text,
        "name": find_column(table, ["name"]) if find_column(table, ["name"]) in others else name,
        "stance": stance,
        "topic": find_column(table, names.TOPIC),
        "question": find_column(table, ["question"]),
    }
    if unused := [c for c in others if c not in (*columns.values(), *COUNTS) and filled(c)]:
        log.warning(
            "%s: %s is not used. A file of points may have id, name, text, stance and topic.",
            table.name,
            names.listed(unused),
        )
    return columns


def points_as_written(source: Source) -> list[Point]:
    """If it is a report's workbook, the points that it had before its user edited them."""
    titles = sheet_titles(source)
    # Workbooks without that record name each point beside its quotations.
    title = RECORD_SHEET if RECORD_SHEET in titles else QUOTATIONS_SHEET
    if not {POINTS_SHEET, title} <= {*titles}:
        return []
    table = open_table(source, SecondFile(usual_sheets=[title], header="1-1"))
    columns = {name: name for name in ("id", "stance", "topic", "question")} | {"text": "point"}
    listed = (
        replace(_point(_cells(row, columns)), is_deleted=bool(row.get("deleted"))) for row in table.rows()
    )
    return [point for point in dict.fromkeys(listed) if point.id and point.text]


def _cells(row: Row, columns: Mapping[str, str | None]) -> dict[str, str]:
    return {role: clean_text(text_of(row, column)) for role, column in columns.items()}


def _point(cells: Mapping[str, str]) -> Point:
    return Point(
        cells["id"],
        cells["text"],
        side_named(cells["stance"]),
        cells["topic"] or None,
        name=cells.get("name", ""),
        question=cells["question"],
    )


def points_by_topic(given: Sequence[Point], topics: Sequence[str | None]) -> dict[str | None, list[Point]]:
    """A point without a topic is for every topic. So are all, if the comments have one topic and they too."""
    spelt = spelt_alike([*topics, *(point.topic for point in given)])
    is_one_to_one = len(topics) == 1 and len({*spelt[1:]} - {None}) <= 1
    by_topic = {
        topic: [
            replace(point, topic=topic)
            for point, point_topic in zip(given, spelt[len(topics) :], strict=True)
            if is_one_to_one or point_topic in (None, spelling)
        ]
        for topic, spelling in zip(topics, spelt, strict=False)
    }
    listed = [point for point in given if not point.is_deleted]
    if len(listed) > MOST_GIVEN:
        raise UsageError(f"There are {len(listed):,} points, and the limit is {MOST_GIVEN:,}.")
    if len(topics) > 1 and (everywhere := [point.id for point in listed if not point.topic]):
        log.warning(
            "These points have no topic, and so are sought on all %d: %s.",
            len(topics),
            names.listed(everywhere),
        )
    kept = {(point.id, point.text) for points in by_topic.values() for point in points}
    if unused := [point for point in listed if (point.id, point.text) not in kept]:
        if topics and len(unused) == len(listed):
            raise UsageError("No point is on a topic that a comment has. Compare the two files' topics.")
        log.warning("%d of the points are on a topic that no comment has, and are left out.", len(unused))
    return by_topic
