"""Which passages of one topic's comments make which points."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Booleans, Floats
from harness.kinds.keypoints.models import Models
from harness.kinds.keypoints.passages import (
    SURE_SIDE,
    Passage,
    common_subject,
    is_specific,
    passages,
    whole_sentences,
)
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.protocols import SIDES, Statement
from harness.kinds.stance.claims import is_theme
from harness.kinds.stance.protocols import NEUTRAL
from harness.storage.hashing import digest
from harness.texts.contacts import masked


@dataclass(frozen=True)
class Match:
    point: Point
    score: float
    passage: str


@dataclass(frozen=True)
class Comment:
    text: str
    own_words: str
    """Without a campaign's letter, or any passage that many share."""
    letter: str = ""
    """If it has one, that gives its side."""
    ticked: str | None = None
    may_be_quoted: bool = True


@dataclass(frozen=True)
class Outcome:
    stance: str | None
    matches: Sequence[Match]
    """Best first."""


class Assignment:
    def __init__(
        self, models: Models, threshold: float | None, comments: Counter[Comment], topic: str | None
    ) -> None:
        """Without a `threshold`, the matcher's own hold."""
        self.models, self.threshold, self.comments, self.topic = models, threshold, comments, topic
        self.subject = topic or common_subject([*{c.text: c.own_words for c in comments}.values()])
        self.scores: dict[Point, Floats] = {}
        """Each point's score for each passage, with minus infinity for no match."""
        self._stances, by_comment = _sided_passages(models, [*comments], topic)
        # In an order that is as good as random, so that the first are a fair sample.
        distinct = {passage for in_comment in by_comment for passage in in_comment}
        self.passages = sorted(distinct, key=lambda p: (digest(p.text), p.side, p.may_word, str(p.stance)))
        row_of = {passage: row for row, passage in enumerate(self.passages)}
        self._rows = [[row_of[passage] for passage in in_comment] for in_comment in by_comment]
        self._all_rows = np.array([row for rows in self._rows for row in rows], dtype=int)
        self._owners = np.array([n for n, rows in enumerate(self._rows) for _ in rows], dtype=int)
        self._copies = np.array([*comments.values()], dtype=float)
        self.counts: Floats = np.bincount(self._all_rows, self._copies[self._owners]).astype(float)
        """How many comments have each passage."""

    @property
    def found_points(self) -> list[Point]:
        return [point for point in self.scores if point.is_found]

    def add(self, points: Sequence[Point], rows: NDArray[np.intp]) -> None:
        """Match them to the passages at those indices."""
        if not points:
            return
        stances = self._stances_of(points)
        statements = [
            Statement(point.text, side if self.topic else 0)
            for point, (_, side) in zip(points, stances, strict=True)
        ]
        table = self.models.match([self.passages[row].statement for row in rows], statements, self.subject)
        passage_sides = np.array([SIDES.get(self.passages[row].stance or "", 0) for row in rows])
        for point, (stance, _), column in zip(points, stances, table.T, strict=True):
            side = SIDES.get(stance or "", 0)
            # A found point keeps to one side even if it is neutral. A user's neutral point is open to both.
            is_allowed = passage_sides == 0 if point.is_found and not side else passage_sides * side >= 0
            is_match = (column > self._threshold_of(point)) & is_allowed
            no_matches = np.full(len(self.passages), -np.inf)
            scores = self.scores.setdefault(replace(point, stance=stance), no_matches)
            scores[rows[is_match]] = column[is_match]

    def unassigned(self) -> NDArray[np.intp]:
        """The indices of the passages that make no point."""
        return np.flatnonzero(np.isinf(self._table()).all(axis=1))

    def comments_with(self, chosen: Booleans) -> int:
        """How many comments have any of the chosen passages."""
        return int(self._copies[np.unique(self._owners[chosen[self._all_rows]])].sum())

    def outcomes(self) -> dict[Comment, Outcome]:
        points, table = [*self.scores], self._table()
        # A passage's further points must be nearer to its best than to the threshold.
        thresholds = np.array([*map(self._threshold_of, points)])
        best_scores = table.max(axis=1, initial=thresholds.min(initial=np.inf), keepdims=True)
        is_made = table >= (best_scores + thresholds) / 2
        outcomes = {}
        for comment, stance, rows in zip(self.comments, self._stances, self._rows, strict=True):
            matches = [
                Match(points[column], float(table[row, column]), self.passages[row].text)
                for row in rows
                for column in np.flatnonzero(is_made[row])
                if not points[column].is_deleted
            ]
            best: dict[Point, Match] = {}
            for match in sorted(matches, key=lambda match: -match.score):
                best.setdefault(match.point, match)
            outcomes[comment] = Outcome(stance, [*best.values()])
        return outcomes

    def _threshold_of(self, point: Point) -> float:
        if self.threshold is None:
            return self.models.matcher.point_threshold(point.text, self.topic)
        return self.threshold

    def _stances_of(self, points: Sequence[Point]) -> list[tuple[str | None, float]]:
        """A claim without a stance gets the model's. Either side may speak of a theme."""
        claims = [point.text for point in points if not point.stance and not is_theme(point.text)]
        classified = dict(zip(claims, self.models.stances(claims, self.topic), strict=True))
        of_a_theme = (NEUTRAL if self.topic else None, 0.0)
        return [
            (point.stance, SIDES[point.stance]) if point.stance else classified.get(point.text, of_a_theme)
            for point in points
        ]

    def _table(self) -> Floats:
        return np.reshape([*self.scores.values()], (len(self.scores), len(self.passages))).T


def _sided_passages(
    models: Models, comments: Sequence[Comment], topic: str | None
) -> tuple[list[str | None], list[list[Passage]]]:
    """Each comment's stance, and its passages. Those have its stance, unless its writer ticked a side."""
    cut = cache(passages)
    parts = [
        [*dict.fromkeys(p for text in (c.letter, c.own_words) if text for p in cut(text))] for c in comments
    ]
    texts = [c.letter or c.text for c in comments if not c.ticked]
    texts += [
        part for comment, in_it in zip(comments, parts, strict=True) if comment.ticked for part in in_it
    ]
    sides = dict(zip(texts, models.stances(texts, topic), strict=True))

    def side(comment: Comment, part: str) -> tuple[str | None, float]:
        if not comment.ticked:
            return sides[comment.letter or comment.text]
        # A supporter may voice an objection, but the model must be sure of that.
        is_models = (
            not topic or comment.ticked == NEUTRAL or sides[part][1] * SIDES[comment.ticked] < -SURE_SIDE
        )
        return sides[part] if is_models else (comment.ticked, SIDES[comment.ticked])

    by_comment = []
    for comment, in_it in zip(comments, parts, strict=True):
        quotable = whole_sentences(comment.text) if comment.may_be_quoted else ()
        wordings = {
            sentence for sentence in quotable if masked(sentence) == sentence and is_specific(sentence, topic)
        }
        by_comment.append([Passage(part, *side(comment, part), part in wordings) for part in in_it])
    return [comment.ticked or side(comment, "")[0] for comment in comments], by_comment
