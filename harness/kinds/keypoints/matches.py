"""Which passages of one topic's comments make which points."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Booleans, Floats
from harness.kinds.keypoints.discovery import Passage
from harness.kinds.keypoints.matchers import SIDES, Statement
from harness.kinds.keypoints.passages import common_subject, passages, whole_sentences
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.steps import Steps
from harness.kinds.stance.stances import stance_scores, stances_of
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


class Matches:
    def __init__(
        self, steps: Steps, texts: Counter[str], topic: str | None, own_words: Mapping[str, str]
    ) -> None:
        self.steps, self.texts, self.topic = steps, texts, topic
        self.subject = topic or common_subject([own_words.get(text, text) for text in texts])
        self.scores: dict[Point, Floats] = {}
        """Each point's score for each passage, with minus infinity for no match."""
        sided = zip(texts, self.sides([*texts]), strict=True)
        own = {text: _passages(text, own_words.get(text, text), *side) for text, side in sided}
        # In an order that is as good as random, so that the first are a fair sample.
        distinct = {passage for found in own.values() for passage in found}
        self.passages = sorted(distinct, key=lambda p: (digest(p.text), p.side, p.is_sentence))
        row_of = {passage: row for row, passage in enumerate(self.passages)}
        self._rows = {text: [row_of[passage] for passage in found] for text, found in own.items()}
        self._all_rows = np.array([row for rows in self._rows.values() for row in rows], dtype=int)
        self._owners = np.array([n for n, rows in enumerate(self._rows.values()) for _ in rows], dtype=int)
        self._copies = np.array([*texts.values()], dtype=float)
        self.counts: Floats = np.bincount(self._all_rows, self._copies[self._owners]).astype(float)
        """How many comments have each passage."""

    @property
    def found(self) -> list[Point]:
        return [point for point in self.scores if point.is_found]

    def add(self, points: Sequence[Point], left: NDArray[np.intp]) -> None:
        """Match them to the passages at those indices. A point without a stance is given one."""
        if not points:
            return
        told = iter(self.sides([point.text for point in points if not point.stance]))
        sided = [(point.stance, SIDES[point.stance]) if point.stance else next(told) for point in points]
        table = self.steps.match(
            [self.passages[row].statement for row in left],
            [
                Statement(p.text, side if self.topic else 0)
                for p, (_, side) in zip(points, sided, strict=True)
            ],
            self.subject,
        )
        sides = np.array([SIDES.get(self.passages[row].stance or "", 0) for row in left])
        for point, (stance, _), column in zip(points, sided, table.T, strict=True):
            side = SIDES.get(stance or "", 0)
            # A found point keeps to one side even if it is neutral. A user's neutral point is open to both.
            is_allowed = sides == 0 if point.is_found and not side else sides * side >= 0
            is_match = (column > self.steps.threshold) & is_allowed
            scores = self.scores.setdefault(
                replace(point, stance=stance), np.full(len(self.passages), -np.inf)
            )
            scores[left[is_match]] = column[is_match]

    def left(self) -> NDArray[np.intp]:
        """The passages that make no point."""
        return np.flatnonzero(np.isinf(self._table()).all(axis=1))

    def comments_with(self, chosen: Booleans) -> int:
        """How many comments have any of the chosen passages."""
        return int(self._copies[np.unique(self._owners[chosen[self._all_rows]])].sum())

    def comments(self) -> dict[str, Comment]:
        points, table, threshold = [*self.scores], self._table(), self.steps.threshold
        # A passage's further points must be nearer to its best than to the threshold.
        is_made = table >= (table.max(axis=1, initial=threshold, keepdims=True) + threshold) / 2
        comments = {}
        for text, rows in self._rows.items():
            found = [
                Match(points[column], float(table[row, column]), self.passages[row].text)
                for row in rows
                for column in np.flatnonzero(is_made[row])
            ]
            best: dict[Point, Match] = {}
            for match in sorted(found, key=lambda match: -match.score):
                best.setdefault(match.point, match)
            comments[text] = Comment(self.passages[rows[0]].stance, [*best.values()])
        return comments

    def sides(self, texts: Sequence[str]) -> list[tuple[str | None, float]]:
        """Each text's stance, and its stance score."""
        if not (self.topic and self.steps.on_classifier):
            return [(None, 0.0)] * len(texts)
        probabilities = self.steps.classify(texts, self.topic)
        return [*zip(stances_of(probabilities), stance_scores(probabilities).tolist(), strict=True)]

    def _table(self) -> Floats:
        return np.reshape([*self.scores.values()], (len(self.scores), len(self.passages))).T


def _passages(text: str, own_words: str, stance: str | None, side: float) -> list[Passage]:
    whole = set(whole_sentences(text))
    return [Passage(own, stance, side, own in whole) for own in dict.fromkeys(passages(own_words))]
