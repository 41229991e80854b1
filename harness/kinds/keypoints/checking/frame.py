"""What a sample was drawn from, and which points it offered. Each line of a sample carries this."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel

from harness.kinds.keypoints.analysis import originals
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.submissions import Submission
from harness.storage.hashing import digest
from harness.texts.screening import screen


class Frame(BaseModel):
    version: Literal[1] = 1
    texts: str
    """A hash of the population."""
    topic: str | None
    """A hash of the claim that the sides were labelled against."""
    points: dict[str, str]
    """A hash of each wording, by id."""
    draw: int
    """The place of this line's row in the population, so that two samples count a row in both once."""


def population(on_topic: Sequence[Submission], *, unique: bool) -> list[Submission]:
    """The rows that may be drawn, in an order that sorting the file does not change."""
    rows = [row for row in on_topic if not row.excluded_by and not screen(row.text)]
    rows.sort(key=lambda row: (row.text, row.ticked or ""))
    return [*dict.fromkeys(originals(rows))] if unique else rows


def texts_hash(rows: Iterable[Submission]) -> str:
    return digest([row.text for row in rows])[:10]


def wording_hash(wording: str) -> str:
    return digest(wording.casefold().rstrip(" ."))[:6]


def offered(points: Iterable[Point]) -> dict[str, str]:
    return {point.id: wording_hash(point.text) for point in points if not point.is_deleted}
