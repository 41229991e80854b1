"""Matching two arguments token by token, with their topic taken out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from harness.api.components import Floats, Tokens
from harness.api.examples import Pair
from harness.kinds.similarity.runners.base import Scorer, unit
from harness.runtime.session import Graph
from harness.runtime.text import encode_texts

# So many pairs' token vectors fit in the memo.
_CHUNK = 2000
_BLOCK = 256


@dataclass(frozen=True)
class _Reading:
    """A text's vectors, as unit vectors."""

    mean: Floats
    tokens: Floats
    weights: Floats
    """Each token's squared length. Words that only name the topic have little left."""

    @classmethod
    def of(cls, text: Tokens, topic: Tokens | None) -> "_Reading":
        vectors = text.vectors
        if topic is not None:
            direction = unit(topic.vectors.mean(axis=0))
            vectors = vectors - np.outer(vectors @ direction, direction)
        words = vectors[text.offsets[:, 1] > text.offsets[:, 0]]
        return cls(unit(vectors.mean(axis=0)), unit(words), np.square(words).sum(axis=1))

    def likeness(self, other: "_Reading") -> list[float]:
        """The cosine of the means, then how well each text is covered by the other, the lesser first."""
        if not (self.weights.any() and other.weights.any()):
            return [0, 0, 0]
        ours, theirs = [], np.full(len(other.tokens), -1, other.tokens.dtype)
        # In blocks, as the table for two long texts would take gigabytes.
        for start in range(0, len(self.tokens), _BLOCK):
            cosines = self.tokens[start : start + _BLOCK] @ other.tokens.T
            ours.append(cosines.max(axis=1))
            theirs = np.maximum(theirs, cosines.max(axis=0))
        sides = ((np.concatenate(ours), self.weights), (theirs, other.weights))
        return [float(self.mean @ other.mean), *sorted(float(best @ w / w.sum()) for best, w in sides)]


def match_tokens(encode: Callable[[Sequence[str]], Sequence[Tokens]], pairs: Sequence[Pair]) -> Floats:
    """(pairs, 3): the cosine of the means, then how well each text covers the other, the lesser first."""
    found = []
    for start in range(0, len(pairs), _CHUNK):
        chunk = pairs[start : start + _CHUNK]
        arguments = dict.fromkeys((text, pair.topic) for pair in chunk for text in (pair.first, pair.second))
        texts = list(dict.fromkeys(text for each in arguments for text in each if text is not None))
        encoded = dict(zip(texts, encode(texts), strict=True))
        read = {(text, on): _Reading.of(encoded[text], encoded[on] if on else None) for text, on in arguments}
        found += [read[each.first, each.topic].likeness(read[each.second, each.topic]) for each in chunk]
    return np.array(found).reshape(-1, 3)


class Matcher(Scorer):
    """The mean coverage, over both arguments and over the encoders."""

    reads_topic = True

    def _score(self, pairs: Sequence[Pair]) -> Floats:
        matches = [match_tokens(partial(_encode, graph), pairs) for graph in self.graphs.values()]
        return np.asarray(np.array(matches)[..., 1:].mean(axis=(0, 2)))


def _encode(graph: Graph, texts: Sequence[str]) -> list[Tokens]:
    return [each["tokens"] for each in encode_texts(graph, texts, ["tokens"])]
