"""Points, and a user's list of them."""

from dataclasses import dataclass
from itertools import count

from harness.api.errors import UsageError
from harness.kinds.stance.stances import CON, NEUTRAL, PRO
from harness.tables import names
from harness.tables.columns import check_rows, find_column, text_columns, text_of
from harness.tables.reading import Source, open_table
from harness.texts.cleaning import clean_text

MOST_GIVEN = 1000

_TEXT = ("text", "point", "keypoint", "points", "keypoints")
_ID = ("id", "pointid", "keypointid")
_STANCES = {
    **dict.fromkeys((PRO, "for", "support", "1", "+1", "1.0"), PRO),
    **dict.fromkeys((CON, "against", "oppose", "-1", "-1.0"), CON),
    **dict.fromkeys((NEUTRAL, "0", "0.0"), NEUTRAL),
    "": None,
}


@dataclass(frozen=True)
class Point:
    id: str
    text: str
    stance: str | None
    topic: str | None
    """For a user's point, None is every topic."""
    is_found: bool = False
    """In the comments, and not given by the user."""


def read_points(source: Source) -> list[Point]:
    """A point without an id gets the number of its row, or the next that is free."""
    table = open_table(source, most=MOST_GIVEN)
    if not table.columns:
        raise UsageError(f"{table.name} has no points.")
    text = find_column(table, _TEXT)
    if text is None:
        try:
            (text,) = text_columns(table, 1)
        except UsageError:
            raise UsageError(
                f"{table.name} needs its points in a column 'text'. It has {names.listed(table.columns)}."
            ) from None
    check_rows(table, [text], if_empty=f"That row of {table.name} is no point.")
    ids, stances, topics = (find_column(table, usual) for usual in (_ID, ["stance", "side"], names.TOPIC))
    rows = [
        [clean_text(text_of(row, column)) for column in (ids, text, stances, topics)] for row in table.rows()
    ]
    points: list[Point] = []
    taken = {id_ for id_, *_ in rows}
    for number, (id_, wording, stance, topic) in enumerate(rows, 1):
        if not wording:
            continue
        place = f"{table.name}, row {number}"
        if (side := stance.lower()) not in _STANCES:
            raise UsageError(f"{place}: the stance {stance!r:.60} is not pro, con or neutral.")
        # Each topic may number its own.
        if any(p.id == id_ and (p.topic == topic or not (p.topic and topic)) for p in points):
            raise UsageError(f"{place}: the id {id_!r:.60} is that of an earlier point too.")
        taken.add(id_ := id_ or next(str(free) for free in count(number) if str(free) not in taken))
        points.append(Point(id_, wording, _STANCES[side], topic or None))
    if not points:
        raise UsageError(f"{table.name} has no points.")
    return points
