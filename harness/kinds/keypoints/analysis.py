"""One topic's comments, matched to the user's points and then to points that are found for the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count as numbers

import numpy as np

from harness.api.components import Floats
from harness.kinds.keypoints import discovery
from harness.kinds.keypoints.matches import Comment, Matches
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.steps import Steps

_MOST_ON_A_TOPIC, _MOST_WITHOUT = 24, 30
"""Points, unless the user gives a count."""
_MOST_GROUPED = 4000
"""Of more passages, so many are drawn."""
_TIGHTENING = (0, 0.2, 0.4)
"""Each round groups what is left more tightly, by this share of the way to a cosine of 1."""
_FOR_A_COUNT = ((0, 2), (0.15, 2), (0.3, 2), (0.3, 1), (0.9, 1))
"""Each a tightening and a least size. They are tried in turn, until there are enough groups."""


@dataclass(frozen=True)
class Analysis:
    points: Sequence[Point]
    """The user's, and then those that were found, largest first."""
    comments: Mapping[str, Comment]
    """By text."""


def analyse(
    steps: Steps,
    texts: Sequence[str],
    topic: str | None,
    given: Sequence[Point] = (),
    count: int | None = None,
    new_ids: Iterator[str] | None = None,
    own_words: Mapping[str, str] | None = None,
) -> Analysis:
    """A text that is repeated counts so many times. The order of the texts changes nothing.

    `own_words` has a text without the passages that many share. Its stance is still the whole text's.
    """
    matches = Matches(steps, Counter(texts), topic, own_words or {})
    matches.add(given, matches.left())
    own = [*matches.scores]
    if count != 0:
        _discover(matches, count)
    comments = matches.comments()
    sizes = Counter(match.point for text in texts for match in comments[text].matches)
    found, ids = sorted(matches.found, key=lambda point: -sizes[point]), new_ids or map(str, numbers(1))
    named = {point: replace(point, id=next(ids)) for point in found}
    matches.scores = {named.get(point, point): scores for point, scores in matches.scores.items()}
    return Analysis([*own, *named.values()], matches.comments())


def _discover(matches: Matches, count: int | None) -> None:
    """Add `count` points for what is left, or else those that enough comments make."""
    # The more comments there are, the more it takes to make a point worth listing.
    least = 1 if count else max(2, round(matches.texts.total() ** 0.5 / (4 if matches.topic else 6)))
    most, vectors = count or (_MOST_ON_A_TOPIC if matches.topic else _MOST_WITHOUT), dict[int, Floats]()
    tried: set[str] = set()
    for tightening in _TIGHTENING:
        tries = _FOR_A_COUNT if count and len(matches.found) < count else [(tightening, max(least, 2))]
        proposed = _worded(matches, _groups(matches, vectors, tries, most), tried)
        matches.add(proposed, matches.left())
        # Without sides, a sentence may contradict its own group and so match nothing. The next gets a turn.
        tried |= set() if matches.topic else {point.text for point in proposed}
        _prune(matches, least, len(matches.found))
    before = matches.left()
    _prune(matches, least, most)
    # The passages of a point that had to go have not been tried on the points of later rounds.
    matches.add(matches.found, np.setdiff1d(matches.left(), before))


def _groups(
    matches: Matches, known: dict[int, Floats], tries: Sequence[tuple[float, int]], most: int
) -> list[list[discovery.Passage]]:
    """Of the passages that make no point yet. `known` keeps their vectors for the next round."""
    steps, left = matches.steps, matches.left().tolist()[:_MOST_GROUPED]
    if not left:
        return []
    if not hasattr(steps.matcher, "embed"):
        # What stands in for vectors cannot be compared between two calls.
        known.clear()
    if new := [index for index in left if index not in known]:
        vectors = steps.embed([matches.passages[index].statement for index in new], matches.subject)
        known.update(zip(new, vectors, strict=True))
    passages, vectors = [matches.passages[row] for row in left], np.array([known[row] for row in left])
    usual = getattr(steps.matcher, "grouping_threshold", None) or discovery.usual_threshold(vectors)
    for tightening, least in tries:
        threshold = usual + tightening * (1 - usual)
        if len(groups := discovery.groups(passages, vectors, matches.counts[left], threshold, least)) >= most:
            break
    return groups[:most]


def _worded(matches: Matches, groups: Sequence[Sequence[discovery.Passage]], tried: set[str]) -> list[Point]:
    """A point for each group, in its best sentence that is on the group's side, and so is no concession."""
    taken = tried | {point.text for point in matches.scores}
    texts = [passage.text for group in groups for passage in group if passage.text not in taken]
    stances = {text: stance for text, (stance, _) in zip(texts, matches.sides(texts), strict=True)}
    fitting = ([p for p in group if p.text in stances and stances[p.text] == p.stance] for group in groups)
    return [Point("", own[0].text, own[0].stance, matches.topic, is_found=True) for own in fitting if own]


def _prune(matches: Matches, least: int, most: int) -> None:
    if found := matches.found:
        table = np.transpose([matches.scores[point] for point in found])
        kept = discovery.worth_keeping(table, matches.comments_with, least, most)
        for column in set(range(len(found))) - set(kept):
            del matches.scores[found[column]]
