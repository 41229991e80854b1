"""A whole file's analysis: what is set aside, and each topic's points with their comments."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count as numbers

from harness.kinds.keypoints.assignment import Assignment, Match
from harness.kinds.keypoints.discovery import discover
from harness.kinds.keypoints.models import Models
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.protocols import Statement
from harness.kinds.keypoints.submissions import Submission
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.similarity.shared_text import without_shared
from harness.texts.screening import SetAside

REASONS = {
    SetAside.EMPTY: "Empty",
    SetAside.PLACEHOLDER: "No comment, such as “n/a”",
    SetAside.UNREADABLE: "Not readable by the model",
}


@dataclass(frozen=True)
class Response:
    """A row, and what was made of it."""

    row: Submission
    set_aside: str | None = None
    """The reason."""
    stance: str | None = None
    matches: Sequence[Match] = ()
    counted_as: int = 0
    """The number of its row, or for a duplicate, of the first row with its words."""


@dataclass(frozen=True)
class Analysis:
    responses: Sequence[Response]
    points: Mapping[str | None, Sequence[Point]]
    """By topic: the user's, and then those that were found, largest first."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of the command that change the analysis."""

    count: int | None = None
    threshold: float | None = None
    unique: bool = False
    keep_shared: bool = False


def analyse(
    models: Models, rows: Sequence[Submission], given: Mapping[str | None, Sequence[Point]], options: Options
) -> Analysis:
    """`given` has each topic, with the user's points on it. The order of the rows changes nothing."""
    responses = _set_aside(models.matcher, rows)
    new_ids, points = _new_ids({point.id for on_topic in given.values() for point in on_topic}), {}
    for topic, given_points in given.items():
        on_topic = [row for row in rows if row.topic == topic and row.number not in responses]
        originals = _originals(on_topic) if options.unique else on_topic
        texts = Counter(
            row.text for row, original in zip(on_topic, originals, strict=True) if row is original
        )
        unshared = {} if options.keep_shared else dict(zip(texts, without_shared([*texts]), strict=True))
        threshold = models.matcher.threshold(topic) if options.threshold is None else options.threshold
        assignment = Assignment(models, threshold, texts, topic, unshared)
        assignment.add(given_points, assignment.unassigned())
        points[topic] = [*assignment.scores]
        if options.count != 0:
            points[topic] += discover(assignment, options.count, new_ids)
        comments = assignment.comments()
        for row, original in zip(on_topic, originals, strict=True):
            comment = comments[original.text]
            responses[row.number] = Response(row, None, comment.stance, comment.matches, original.number)
    return Analysis([responses[row.number] for row in rows], points)


def _set_aside(matcher: MatcherWrapper, rows: Sequence[Submission]) -> dict[int, Response]:
    """By the number of the row. One that is excluded reaches no model."""
    included = [row for row in rows if not row.excluded_by]
    topic = next((row.topic for row in included if row.topic), None)

    def answer(text: str) -> None:
        matcher.match([Statement(text, 0)], [Statement(text, 0)], None)
        if topic:
            matcher.stances([(text, topic)])

    reasons = matcher.set_aside([row.text for row in included], answer)
    responses = {
        row.number: Response(row, f"Excluded, as {row.excluded_by}") for row in rows if row.excluded_by
    }
    return responses | {
        row.number: Response(row, REASONS[reasons[row.text]]) for row in included if row.text in reasons
    }


def _new_ids(taken: set[str]) -> Iterator[str]:
    ids = (f"new-{number}" if taken else str(number) for number in numbers(1))
    return (id_ for id_ in ids if id_ not in taken)


def _originals(rows: Sequence[Submission]) -> list[Submission]:
    """For each row, the first with the same text, whatever its capitals and its final stop."""
    firsts: dict[str, Submission] = {}
    return [firsts.setdefault(row.text.casefold().rstrip(" .!"), row) for row in rows]
