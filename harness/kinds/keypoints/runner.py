"""The runner of `point_match`, in a bundle or not."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from harness.api.components import Compressor, Floats, Tokens
from harness.bundles.runner import Runner, as_texts
from harness.kinds.keypoints.protocols import Statement
from harness.kinds.similarity.runners.base import unit
from harness.kinds.similarity.runners.cross import entailment
from harness.kinds.similarity.runners.matcher import token_arguments, without_topic
from harness.kinds.stance.protocols import stance_scores
from harness.kinds.stance.runner import StanceClassifier
from harness.runtime.session import Graph
from harness.runtime.text import encode_texts

_COMMENTS_AT_ONCE = 256
_SUREST_LOGIT = 5
_FORMER_SETTINGS = {
    "surely_opposed": -0.8,
    "share_of_subject": 0.75,
    "subject_cosines": (0.3, 0.47, 0.7),
    "subject_shifts": (-5, 0, 3),
    "likely": 0.25,
    "caution": 2,
}
"""What a bundle runs with if it was exported before these were stored in it."""


class PointMatcher(Runner):
    """Tokens are matched for every pair, and a cross-encoder reads the pairs that may be matches."""

    kind = "keypoints"

    def __init__(
        self, graphs: Mapping[str, Graph], settings: Mapping[str, Any], compressor: Compressor | None
    ) -> None:
        super().__init__(graphs, {**_FORMER_SETTINGS, **settings}, compressor)

    @property
    def threshold(self) -> float:
        return float(self.settings["threshold"])

    @property
    def grouping_threshold(self) -> float:
        return float(self.settings["grouping_threshold"])

    @property
    def accuracy(self) -> Any:
        return self.settings["accuracy"]

    def classify(self, pairs: Iterable[Sequence[str]]) -> Floats:
        return StanceClassifier(self.graphs, {}, None).classify(pairs)

    def embed(self, statements: Iterable[Statement | str], topic: str | None = None) -> Floats:
        """Unit vectors, with the topic taken out. Where there are no sides, the subject counts most."""
        texts, sides = self._sided(statements, topic)
        aspects, subjects = (self._means(graph, texts, topic) for graph in ("encoder", "subjects"))
        share = self.settings["share_of_subject"] * (sides == 0)[:, None]
        return np.hstack([np.sqrt(1 - share) * aspects, np.sqrt(share) * subjects])

    def match(
        self, comments: Iterable[Statement | str], points: Iterable[Statement | str], topic: str | None = None
    ) -> Floats:
        """(comments, points): the probability that each comment makes each point, on the point's side."""
        (texts, sides), (claims, point_sides) = (self._sided(given, topic) for given in (comments, points))
        if not (texts and claims):
            return np.zeros((len(texts), len(claims)))
        coverages, agreement = self._coverages(texts, claims, topic), np.outer(sides, point_sides)
        # The tuned models learnt within debates, where all is on one subject. An open question has many.
        is_open, shifts = np.outer(sides == 0, point_sides == 0), np.zeros(agreement.shape)
        if is_open.any():
            cosines = self._means("subjects", texts, topic) @ self._means("subjects", claims, topic).T
            shifts = is_open * np.interp(
                cosines, self.settings["subject_cosines"], self.settings["subject_shifts"]
            )
        is_near = (coverages[..., 0] > self.settings["least_coverage"]) | (shifts > 0)
        is_read = (
            is_near
            & (agreement > self.settings["surely_opposed"])
            & (shifts > self.settings["subject_shifts"][0])
        )
        # A pair that is not read counts as one that the cross-encoder finds unrelated.
        probabilities = np.tile([0.0, 0.0, 1.0], (*agreement.shape, 1))
        if pairs := [(texts[row], claims[column]) for row, column in np.argwhere(is_read)]:
            probabilities[is_read] = entailment(self.graphs["pairs"], pairs)
        logits = self.features(coverages, probabilities) @ self.settings["weights"] + self.settings["bias"]
        scores, contradiction = 1 / (1 + np.exp(-logits - shifts)), probabilities[..., 1]
        # Without sides, only a contradiction keeps opponents apart, so the stance model looks for one too.
        if len(likely := np.argwhere(is_open & (scores > self.settings["likely"]))):
            against = self.classify([(texts[row], claims[column]) for row, column in likely])[:, 1]
            contradiction[*likely.T] = np.maximum(
                self.settings["caution"] * contradiction[*likely.T], against
            ).clip(max=1)
        opposed = (-agreement).clip(min=0) + (1 - np.abs(agreement)) * contradiction
        return np.asarray(scores * (1 - opposed))

    @staticmethod
    def features(coverages: Floats, probabilities: Floats) -> Floats:
        """What the logistic regression reads: both coverages, and the cross-encoder's logit for a match."""
        match = probabilities[..., :1].clip(1e-9, 1 - 1e-9)
        logits = np.log(match / (1 - match)).clip(-_SUREST_LOGIT, _SUREST_LOGIT)
        return np.concatenate([coverages, logits], axis=-1)

    def _sided(self, given: Any, topic: str | None) -> tuple[list[str], Floats]:
        listed = as_texts(given) if isinstance(given, str) else given
        statements = [item if isinstance(item, Statement) else Statement(item) for item in listed]
        texts = as_texts(statement.text for statement in statements)
        sides = np.array([statement.side for statement in statements], dtype=float)
        if topic and len(unknown := np.flatnonzero(np.isnan(sides))):
            sides[unknown] = stance_scores(self.classify([(texts[index], topic) for index in unknown]))
        return texts, np.nan_to_num(sides)

    def _coverages(self, texts: Sequence[str], points: Sequence[str], topic: str | None) -> Floats:
        """(texts, points, 2): how well the text's tokens cover the point's, and the reverse."""
        about, coverages = self._topic("encoder", topic), np.zeros((len(texts), len(points), 2))
        read = [*token_arguments(self._encode("encoder", points), [about] * len(points))]
        if not (worded := [index for index, point in enumerate(read) if point.shares is not None]):
            return coverages
        tokens, shares = (np.concatenate([read[index][part] for index in worded]) for part in (0, 1))
        starts = np.cumsum([0, *(len(read[index].tokens) for index in worded[:-1])])
        for first in range(0, len(texts), _COMMENTS_AT_ONCE):
            encoded = self._encode("encoder", texts[first : first + _COMMENTS_AT_ONCE])
            for row, text in enumerate(token_arguments(encoded, [about] * len(encoded)), first):
                if text.shares is not None:
                    cosines = text.tokens @ tokens.T
                    coverages[row, worded, 0] = np.add.reduceat(cosines.max(axis=0) * shares, starts)
                    coverages[row, worded, 1] = text.shares @ np.maximum.reduceat(cosines, starts, axis=1)
        return coverages

    def _means(self, graph: str, texts: Sequence[str], topic: str | None) -> Floats:
        about = self._topic(graph, topic)
        return unit(np.array([without_topic(text, about).sum(axis=0) for text in self._encode(graph, texts)]))

    def _topic(self, graph: str, topic: str | None) -> Tokens | None:
        return self._encode(graph, [topic])[0] if topic else None

    def _encode(self, graph: str, texts: Sequence[str]) -> list[Tokens]:
        return [outputs["tokens"] for outputs in encode_texts(self.graphs[graph], texts, ["tokens"])]
