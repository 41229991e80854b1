"""A matcher and classifier that costs next to nothing, for timing the rest of `harness keypoints`."""

from typing import ClassVar

from sklearn.feature_extraction.text import HashingVectorizer

import harness

WORDS = HashingVectorizer(n_features=256, stop_words="english")


class WordCounts(harness.System):
    kind: ClassVar[str] = "keypoints"
    threshold: float = 0.5
    grouping_threshold: float = 0.4

    def build(self, context):
        return self

    def classify(self, pairs):
        return [[0.1, 0.9, 0] if "not" in text.split() else [0.9, 0.1, 0] for text, _ in pairs]

    def embed(self, statements, topic):
        return WORDS.transform(statement.text for statement in statements).toarray()

    def match(self, comments, points, topic):
        return self.embed(comments, topic) @ self.embed(points, topic).T


@harness.hookimpl
def register_systems(register):
    register("word_counts", WordCounts())
