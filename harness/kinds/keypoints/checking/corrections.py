"""Putting a person's labels over the model's answers."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from harness.api.errors import UsageError
from harness.kinds.keypoints.analysis import Analysis, Response
from harness.kinds.keypoints.assignment import Match
from harness.kinds.keypoints.checking.frame import wording_hash
from harness.kinds.keypoints.checking.labels import Label, text_key
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.questions import Question
from harness.tables import names

log = logging.getLogger(__name__)

_FOUND_ID = re.compile(r"(?:new-)?\d+")


def check_labels(labels: Sequence[Label], question: Question) -> None:
    """Before the models' work. An id may still be that of a point which is yet to be found."""
    given = {point.id for points in question.points.values() for point in points}
    for label in labels:
        _check_ids(
            label,
            given | {i for i in label.points or () if question.options.count != 0 and _FOUND_ID.fullmatch(i)},
        )
    keys = {text_key(row.text) for row in question.rows}
    if lost := [label.place for label in labels if label.key not in keys]:
        log.warning("No comment has the text of %d of the checked rows, such as %s.", len(lost), lost[0])


def corrected(analysis: Analysis, labels: Sequence[Label], question: Question) -> Analysis:
    """Of two labels on one text, the later holds."""
    ids = {p.id for points in (*analysis.points.values(), *question.points.values()) for p in points}
    by_key: dict[str, list[Label]] = {}
    for label in labels:
        _check_ids(label, ids)
        by_key.setdefault(label.key, []).append(label)
    _warn_of_conflicts(by_key.values())
    texts = {response.row.number: response.row.text for response in analysis.responses}

    def labelled(response: Response) -> Response:
        row, first_text = response.row, texts.get(response.counted_as, response.row.text)
        for key in dict.fromkeys(map(text_key, (first_text, row.text))) if not row.excluded_by else ():
            for label in (label for label in by_key.get(key, ()) if is_on(label, row.topic, analysis.points)):
                response = _overridden(response, label, analysis.points[row.topic])
        return response

    return replace(analysis, responses=[*map(labelled, analysis.responses)])


def is_on(label: Label, topic: str | None, topics: Mapping[str | None, object]) -> bool:
    return len(topics) == 1 or not label.topic or names.normal(label.topic) == names.normal(topic or "")


def was_offered(point: Point, label: Label) -> bool:
    """In these very words."""
    return label.offered is None or label.offered.get(point.id) == wording_hash(point.text)


def _overridden(response: Response, label: Label, points: Sequence[Point]) -> Response:
    # The respondent's own answer is no model's, and a blind label of the text does not know better.
    if label.stance and not (response.row.ticked and label.is_drawn):
        response = replace(response, stance=label.stance, checked=response.checked | {"stance"})
    if label.points is not None:
        matches = {match.point: match for match in response.matches}
        for point in points:
            if point.id in label.points and point.is_found and not was_offered(point, label):
                raise UsageError(
                    f"{label.place} names the point {point.id}, but this run found another under that id. "
                    "Give the points that were checked in --points."
                )
            if point.id in label.points:
                matches[point] = Match(point, 1.0, matches[point].passage if point in matches else "")
            elif label.offered is None or (
                point.id in label.offered and (was_offered(point, label) or not point.is_found)
            ):
                matches.pop(point, None)
        best_first = sorted(matches.values(), key=lambda match: -match.score)
        response = replace(response, matches=best_first, checked=response.checked | {"points"})
    # A person can read what the model could not.
    if response.set_aside and (response.matches or (label.stance and not response.row.ticked)):
        response = replace(response, set_aside=None, counted_as=response.row.number)
    return response


def _check_ids(label: Label, known: set[str]) -> None:
    """One that was offered, and has been deleted since, is no mistake."""
    if label.points and (unknown := sorted(label.points - known - {*(label.offered or ())})):
        raise UsageError(
            f"{label.place}: no point has the id {unknown[0]!r:.60}. Write ids with ; between them, or none, "
            "and give the points in --points."
        )


def _warn_of_conflicts(by_text: Iterable[Sequence[Label]]) -> None:
    def differ(labels: Sequence[Label]) -> bool:
        answers = ({label.stance for label in labels}, {label.points for label in labels})
        return len({label.topic for label in labels}) == 1 and any(
            len(given - {None}) > 1 for given in answers
        )

    if conflicts := [labels for labels in by_text if differ(labels)]:
        log.warning(
            "%d of the checked texts have labels that differ, such as in %s and %s. The last one holds.",
            len(conflicts),
            conflicts[0][0].place,
            conflicts[0][-1].place,
        )
