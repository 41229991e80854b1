"""Which passages of one topic's comments make which points."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Booleans, Floats
from harness.kinds.keypoints.models import Models
from harness.kinds.keypoints.passages import Passage, common_subject, passages, whole_sentences
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.protocols import SIDES, Statement
from harness.storage.hashing import digest


@dataclass(frozen=True)
class Match:
    point: Point
    score: float
    passage: str


@dataclass(frozen=True)
class Comment:
    stance: str | None
    matches: Sequence[Match]
    """Best first."""


class Assignment:
    def __init__(
        self,
        models: Models,
        threshold: float,
        texts: Counter[str],
        topic: str | None,
        unshared: Mapping[str, str],
    ) -> None:
        """`unshared` has a text without the passages that many share. Its stance is the whole text's."""
        self.models, self.threshold, self.texts, self.topic = models, threshold, texts, topic
        self.subject = topic or common_subject([unshared.get(text, text) for text in texts])
        self.scores: dict[Point, Floats] = {}
        """Each point's score for each passage, with minus infinity for no match."""
        by_text = {
            text: _passages(text, unshared.get(text, text), stance, side)
            for text, (stance, side) in zip(texts, models.stances([*texts], topic), strict=True)
        }
        # In an order that is as good as random, so that the first are a fair sample.
        distinct = {passage for in_text in by_text.values() for passage in in_text}
        self.passages = sorted(distinct, key=lambda p: (digest(p.text), p.side, p.is_sentence))
        row_of = {passage: row for row, passage in enumerate(self.passages)}
        self._rows = {text: [row_of[passage] for passage in in_text] for text, in_text in by_text.items()}
        self._all_rows = np.array([row for rows in self._rows.values() for row in rows], dtype=int)
        self._owners = np.array([n for n, rows in enumerate(self._rows.values()) for _ in rows], dtype=int)
        self._copies = np.array([*texts.values()], dtype=float)
        self.counts: Floats = np.bincount(self._all_rows, self._copies[self._owners]).astype(float)
        """How many comments have each passage."""

    @property
    def found_points(self) -> list[Point]:
        return [point for point in self.scores if point.is_found]

    def add(self, points: Sequence[Point], rows: NDArray[np.intp]) -> None:
        """Match them to the passages at those indices. A point without a stance is given one."""
        if not points:
            return
        classified = iter(
            self.models.stances([point.text for point in points if not point.stance], self.topic)
        )
        stances = [
            (point.stance, SIDES[point.stance]) if point.stance else next(classified) for point in points
        ]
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
            is_match = (column > self.threshold) & is_allowed
            no_matches = np.full(len(self.passages), -np.inf)
            scores = self.scores.setdefault(replace(point, stance=stance), no_matches)
            scores[rows[is_match]] = column[is_match]

    def unassigned(self) -> NDArray[np.intp]:
        """The indices of the passages that make no point."""
        return np.flatnonzero(np.isinf(self._table()).all(axis=1))

    def comments_with(self, chosen: Booleans) -> int:
        """How many comments have any of the chosen passages."""
        return int(self._copies[np.unique(self._owners[chosen[self._all_rows]])].sum())

    def comments(self) -> dict[str, Comment]:
        """By text."""
        points, table = [*self.scores], self._table()
        # A passage's further points must be nearer to its best than to the threshold.
        is_made = table >= (table.max(axis=1, initial=self.threshold, keepdims=True) + self.threshold) / 2
        comments = {}
        for text, rows in self._rows.items():
            matches = [
                Match(points[column], float(table[row, column]), self.passages[row].text)
                for row in rows
                for column in np.flatnonzero(is_made[row])
            ]
            best: dict[Point, Match] = {}
            for match in sorted(matches, key=lambda match: -match.score):
                best.setdefault(match.point, match)
            comments[text] = Comment(self.passages[rows[0]].stance, [*best.values()])
        return comments

    def _table(self) -> Floats:
        return np.reshape([*self.scores.values()], (len(self.scores), len(self.passages))).T


def _passages(text: str, unshared: str, stance: str | None, side: float) -> list[Passage]:
    sentences = set(whole_sentences(text))
    return [Passage(part, stance, side, part in sentences) for part in dict.fromkeys(passages(unshared))]
