"""A whole file's analysis: what is set aside, and each topic's points with their comments."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count as numbers

from harness.api.errors import UsageError
from harness.kinds.keypoints.analysis import analyse
from harness.kinds.keypoints.deployed import DeployedMatcher
from harness.kinds.keypoints.matches import Match
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.rows import Submission
from harness.kinds.keypoints.steps import Steps
from harness.kinds.similarity.pairs import spelt_alike
from harness.kinds.similarity.shared_text import without_shared
from harness.texts.placeholders import is_placeholder

log = logging.getLogger(__name__)

EMPTY, PLACEHOLDER, UNREADABLE = "Empty", "No comment, such as “n/a”", "Not readable by the model"


@dataclass(frozen=True)
class Entry:
    """A row, and what was made of it."""

    row: Submission
    set_aside: str | None = None
    """The reason."""
    stance: str | None = None
    matches: Sequence[Match] = ()
    counted_as: int = 0
    """The number of its row, or for a duplicate, of the first row with its words."""


@dataclass(frozen=True)
class Survey:
    entries: Sequence[Entry]
    points: Mapping[str | None, Sequence[Point]]
    """By topic."""


@dataclass(frozen=True)
class Wishes:
    count: int | None = None
    unique: bool = False
    keep_shared: bool = False


def points_by_topic(given: Sequence[Point], rows: Sequence[Submission]) -> dict[str | None, list[Point]]:
    """A point without a topic is for every topic. So are all, if the comments have one topic and they too."""
    topics = [*dict.fromkeys(row.topic for row in rows if row.text and not row.excluded_by)]
    spelt = spelt_alike([*topics, *(point.topic for point in given)])
    is_one_to_one = len(topics) == 1 and len({*spelt[1:]} - {None}) <= 1
    found = {
        topic: [
            replace(point, topic=topic)
            for point, own in zip(given, spelt[len(topics) :], strict=True)
            if is_one_to_one or own in (None, spelling)
        ]
        for topic, spelling in zip(topics, spelt, strict=False)
    }
    kept = {(point.id, point.text) for own in found.values() for point in own}
    if unused := [point for point in given if (point.id, point.text) not in kept]:
        if topics and len(unused) == len(given):
            raise UsageError("No point is on a topic that a comment has. Compare the two files' topics.")
        log.warning("%d of the points are on a topic that no comment has, and are left out.", len(unused))
    return found


def survey(
    system: DeployedMatcher,
    steps_for: Callable[[str | None], Steps],
    rows: Sequence[Submission],
    given: Mapping[str | None, Sequence[Point]],
    wishes: Wishes,
) -> Survey:
    reasons = _reasons(system, rows)
    entries = {row.number: Entry(row, reason) for row, reason in zip(rows, reasons, strict=True) if reason}
    taken = {point.id for points in given.values() for point in points}
    new_ids = (id_ for n in numbers(1) if (id_ := f"new-{n}" if taken else str(n)) not in taken)
    points = {}
    for topic, own_points in given.items():
        own = [row for row in rows if row.topic == topic and row.number not in entries]
        originals = _originals(own) if wishes.unique else own
        counted = [row.text for row, original in zip(own, originals, strict=True) if row is original]
        distinct = [*dict.fromkeys(counted)]
        own_words = {} if wishes.keep_shared else dict(zip(distinct, without_shared(distinct), strict=True))
        found = analyse(steps_for(topic), counted, topic, own_points, wishes.count, new_ids, own_words)
        points[topic] = found.points
        for row, original in zip(own, originals, strict=True):
            comment = found.comments[original.text]
            entries[row.number] = Entry(row, None, comment.stance, comment.matches, original.number)
    return Survey([entries[row.number] for row in rows], points)


def _reasons(system: DeployedMatcher, rows: Sequence[Submission]) -> Iterator[str | None]:
    """Why each row is set aside, if it is."""
    for text in [row.text for row in rows if row.text][:1]:
        system.open_graphs(text[:200])
    for row in rows:
        if row.excluded_by:
            yield f"Excluded, as {row.excluded_by}"
        elif not row.text:
            yield EMPTY
        else:
            yield (
                PLACEHOLDER if is_placeholder(row.text) else None if system.can_read(row.text) else UNREADABLE
            )


def _originals(rows: Sequence[Submission]) -> list[Submission]:
    """For each row, the first with the same text, whatever its capitals and its final stop."""
    firsts: dict[str, Submission] = {}
    return [firsts.setdefault(row.text.casefold().rstrip(" .!"), row) for row in rows]
