"""Counts that a drawn sample corrects, with their intervals, and the model's accuracy on that sample.

The rows are sorted into strata by the model's own answer, and each stratum is scaled by its labelled rows.
Corrections that were picked by hand play no part, as they are no random sample.
"""

import logging
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.kinds.keypoints.analysis import Analysis, Response
from harness.kinds.keypoints.checking.corrections import is_on, was_offered
from harness.kinds.keypoints.checking.frame import population, texts_hash, wording_hash
from harness.kinds.keypoints.checking.labels import Label, text_key
from harness.kinds.keypoints.points import Point
from harness.kinds.stance.protocols import STANCES
from harness.statistics.stratified import Estimate, Stratum, estimate_total

log = logging.getLogger(__name__)

Observation = tuple[Response, Label]


@dataclass(frozen=True)
class Accuracy:
    measure: str
    right: int
    of: int


@dataclass(frozen=True)
class Estimates:
    """Of one topic."""

    size: int = 0
    """Of the sample, as far as it was labelled and fits."""
    sides: Mapping[str, Estimate] = field(default_factory=dict)
    points: Mapping[Point, Estimate] = field(default_factory=dict)
    accuracy: Sequence[Accuracy] = ()
    caveats: Sequence[str] = ()


def estimates(
    model: Analysis, final: Analysis, labels: Sequence[Label], topic: str | None, *, unique: bool
) -> Estimates:
    """`model` has the model's own answers, and `final` those with the labels over them."""
    on_topic = [r for r in model.responses if r.row.topic == topic]
    drawn, caveats = _fitting([label for label in labels if label.is_drawn], model, topic, unique=unique)
    read = [r for r in on_topic if not r.set_aside and r.counted_as == r.row.number]
    firsts = {r.row.number: r for r in read}
    # If a text came both with a tick and without, only the side of the latter needs a label.
    by_key = {
        text_key(r.row.text): firsts[r.counted_as]
        for r in sorted(on_topic, key=lambda r: not r.row.ticked)
        if not r.set_aside
    }
    sample = [(by_key[label.key], label) for label in drawn if label.key in by_key]
    labelled = [(response, label) for response, label in sample if label.stance or label.points is not None]
    if 0 < len(labelled) < len(sample):
        caveats.append(
            f"Of the {len(sample):,} rows that were drawn, {len(labelled):,} are labelled. The intervals "
            "hold only if the others were not skipped for what they say."
        )
    counted = [r for r in final.responses if r.row.topic == topic and r.counted_as == r.row.number]
    sided = [
        (response, label)
        for response, label in labelled
        if label.stance and not response.row.ticked and _has_topic(label, topic)
    ]
    has_sides = bool(labelled and (topic or any(r.row.ticked for r in on_topic)))
    sides = _sides([r for r in read if not r.row.ticked], sided, counted) if has_sides else {}
    if has_sides and topic and not sides:
        caveats.append("The sample has no sides for this claim, so the sides have no interval.")
    points, pairs = {}, Counter[tuple[bool, bool]]()
    for point in model.points[topic]:
        if seen := [(r, label) for r, label in labelled if label.points is not None and _saw(label, point)]:
            points[point] = _point(point, read, seen, counted)
            pairs.update((_makes(r, point), point.id in (label.points or ())) for r, label in seen)
    if labelled and (missing := len(model.points[topic]) - len(points)):
        caveats.append(
            f"There is no interval for {missing} of the points, which the sample lacked or worded otherwise."
        )
    for caveat in caveats:
        log.warning("%s", caveat)
    return Estimates(len(labelled), sides, points, _accuracy(sided, pairs), caveats)


def _fitting(
    drawn: Sequence[Label], model: Analysis, topic: str | None, *, unique: bool
) -> tuple[list[Label], list[str]]:
    """The lines that are a random sample of the topic's comments as they are now, and why any are not."""
    if not drawn:
        return [], []
    rows = population([r.row for r in model.responses if r.row.topic == topic], unique=unique)
    here, anywhere = {text_key(row.text) for row in rows}, {text_key(r.row.text) for r in model.responses}
    drawn = [label for label in drawn if is_on(label, topic, model.points)]
    now = texts_hash(rows)
    framed = {label.frame.draw: label for label in drawn if label.frame and label.frame.texts == now}
    bare = [label for label in drawn if not label.frame]
    is_stale = any(label.frame and label.frame.texts != now for label in drawn)
    is_stale |= any(label.key not in here for label in framed.values())
    if any(label.key not in anywhere for label in bare):
        bare, is_stale = [], True
    fitting = [label for label in (*framed.values(), *bare) if label.key in here]
    if not is_stale:
        return fitting, []
    return fitting, [
        f"{'Part of the' if fitting else 'The'} sample no longer fits the file, and gives no intervals: the "
        "comments have changed since it was drawn, or it was drawn with another --exclude or --unique."
    ]


def _has_topic(label: Label, topic: str | None) -> bool:
    return bool(topic) and (not label.frame or label.frame.topic in (None, wording_hash(topic or "")))


def _saw(label: Label, point: Point) -> bool:
    """A bare sample is of the user's points, if there are any, and not of those that this run proposes."""
    return was_offered(point, label) and not (
        label.offered is None and point.is_found and point.id.startswith("new-")
    )


def _makes(response: Response, point: Point) -> bool:
    return any(match.point == point for match in response.matches)


def _sides(
    unticked: Sequence[Response], sample: Sequence[Observation], counted: Sequence[Response]
) -> dict[str, Estimate]:
    if not sample and any(response.stance for response in unticked):
        return {}
    numbers = {response.row.number for response in unticked if response.stance}
    known = Counter(response.stance for response in counted if response.row.number not in numbers)
    sizes = Counter(response.stance for response in unticked if response.stance)
    answers = [(response.stance, label.stance) for response, label in sample]
    return {side: _total(sizes, answers, side, known[side]) for side in STANCES}


def _point(
    point: Point, read: Sequence[Response], sample: Sequence[Observation], counted: Sequence[Response]
) -> Estimate:
    numbers = {response.row.number for response in read}
    known = sum(_makes(response, point) for response in counted if response.row.number not in numbers)
    answers = [(_makes(response, point), point.id in (label.points or ())) for response, label in sample]
    return _total(Counter(_makes(response, point) for response in read), answers, True, known)


def _total(
    sizes: Mapping[Any, int], answers: Sequence[tuple[Hashable, Hashable]], wanted: Hashable, known: int
) -> Estimate:
    """`sizes` counts each of the model's answers, and `answers` pairs the model's with the person's."""
    sampled, positives = (
        Counter(said for said, _ in answers),
        Counter(s for s, truth in answers if truth == wanted),
    )
    strata = [Stratum(size, sampled[said], positives[said], said == wanted) for said, size in sizes.items()]
    return estimate_total(strata, known)


def _accuracy(sided: Sequence[Observation], pairs: Counter[tuple[bool, bool]]) -> list[Accuracy]:
    hits = pairs[True, True]
    measures = [
        Accuracy(
            "Comments that it put on the right side",
            sum(r.stance == label.stance for r, label in sided),
            len(sided),
        ),
        Accuracy("Its matches to a point that were right", hits, hits + pairs[True, False]),
        Accuracy("The true matches that it found", hits, hits + pairs[False, True]),
    ]
    return [measure for measure in measures if measure.of]
