"""Points, and a user's list of them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from harness.api.errors import UsageError
from harness.kinds.stance.corpora.labelled import STANCE_WORDS, plain_label
from harness.tables import names
from harness.tables.columns import check_rows, find_column, text_columns, text_of
from harness.tables.reading import Source, open_table
from harness.tables.topics import spelt_alike
from harness.texts.cleaning import clean_text

log = logging.getLogger(__name__)

MOST_GIVEN = 1000

_TEXT = ("text", "point", "keypoint", "points", "keypoints")
_ID = ("id", "pointid", "keypointid")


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
        if (side := plain_label(stance)) and side not in STANCE_WORDS:
            raise UsageError(f"{place}: the stance {stance!r:.60} is not pro, con or neutral.")
        # Each topic may number its own.
        if any(p.id == id_ and (p.topic == topic or not (p.topic and topic)) for p in points):
            raise UsageError(f"{place}: the id {id_!r:.60} is that of an earlier point too.")
        taken.add(id_ := id_ or next(str(free) for free in count(number) if str(free) not in taken))
        points.append(Point(id_, wording, STANCE_WORDS.get(side), topic or None))
    if not points:
        raise UsageError(f"{table.name} has no points.")
    return points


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
    kept = {(point.id, point.text) for points in by_topic.values() for point in points}
    if unused := [point for point in given if (point.id, point.text) not in kept]:
        if topics and len(unused) == len(given):
            raise UsageError("No point is on a topic that a comment has. Compare the two files' topics.")
        log.warning("%d of the points are on a topic that no comment has, and are left out.", len(unused))
    return by_topic
