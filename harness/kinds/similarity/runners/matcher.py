"""Matching two arguments token by token, with their topic taken out."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count
from typing import Any

import numpy as np

from harness.api.components import Compressor, Encoder, Floats, Tokens
from harness.api.examples import Pair
from harness.kinds.similarity.runners.base import Scorer, unit
from harness.runtime.batching import in_batches
from harness.runtime.session import Graph
from harness.runtime.text import encode_texts
from harness.runtime.tokenizing import tokenize

# So many pairs' token vectors fit in the memo.
_CHUNK = 2000
_BLOCK = 256
_MATCHING = "matching"


def without_topic(text: Tokens, topic: Tokens | None) -> Floats:
    """The text's token vectors, less their component along the topic's mean vector."""
    if topic is None:
        return text.vectors
    direction = _direction(topic)
    return np.asarray(text.vectors - (text.vectors @ direction)[:, None] * direction)


# Pairs mostly come topic by topic.
@lru_cache(maxsize=1)
def _direction(topic: Tokens) -> Floats:
    return unit(topic.vectors.mean(axis=0))


@dataclass(frozen=True)
class _Argument:
    """A text's vectors, as unit vectors."""

    mean: Floats
    tokens: Floats
    shares: Floats | None
    """Each token's share of the squared lengths. Words that only name the topic have little left."""

    @classmethod
    def of(cls, text: Tokens, topic: Tokens | None) -> "_Argument":
        vectors = without_topic(text, topic)
        words, summed = vectors[text.offsets[:, 1] > text.offsets[:, 0]], vectors.sum(axis=0)
        squares = np.vecdot(words, words)
        return cls(
            summed / max(math.sqrt(summed @ summed), 1e-12),
            words / np.maximum(np.sqrt(squares), 1e-12)[:, None],
            squares / total if (total := squares.sum()) else None,
        )

    def match(self, other: "_Argument") -> list[float]:
        """The cosine of the means, then how well each text is covered by the other, the lesser first."""
        if self.shares is None or other.shares is None:
            return [0, 0, 0]
        covered, their_best = 0.0, np.full(len(other.tokens), -1, other.tokens.dtype)
        # In blocks, as the table for two long texts would take gigabytes.
        for start in range(0, len(self.tokens), _BLOCK):
            cosines = self.tokens[start : start + _BLOCK] @ other.tokens.T
            covered += float(cosines.max(axis=1) @ self.shares[start : start + _BLOCK])
            their_best = np.maximum(their_best, cosines.max(axis=0))
        return [float(self.mean @ other.mean), *sorted((covered, float(their_best @ other.shares)))]


def match_tokens(encode: Callable[[Sequence[str]], Sequence[Tokens]], pairs: Sequence[Pair]) -> Floats:
    """(pairs, 3): the cosine of the means, then how well each text covers the other, the lesser first."""
    found = []
    for start in range(0, len(pairs), _CHUNK):
        chunk = pairs[start : start + _CHUNK]
        arguments = dict.fromkeys((text, pair.topic) for pair in chunk for text in (pair.first, pair.second))
        texts = list(dict.fromkeys(text for argument in arguments for text in argument if text is not None))
        encoded = dict(zip(texts, encode(texts), strict=True))
        read = {
            (text, on): _Argument.of(encoded[text], encoded[on] if on else None) for text, on in arguments
        }
        found += [read[pair.first, pair.topic].match(read[pair.second, pair.topic]) for pair in chunk]
    return np.array(found).reshape(-1, 3)


class Matcher(Scorer):
    """The mean coverage, over both arguments and over the encoders. `encoders` adds to those in `graphs`.

    The graph `matching`, if there is one, does the work of `match_tokens` on a GPU.
    """

    reads_topic = True

    def __init__(
        self,
        graphs: Mapping[str, Graph],
        settings: Mapping[str, Any],
        compressor: Compressor | None,
        *,
        encoders: Sequence[Encoder] = (),
    ) -> None:
        super().__init__(graphs, settings, compressor)
        self._encoders = encoders

    def _score(self, pairs: Sequence[Pair]) -> Floats:
        coverages = [_coverage(encoder.encode, pairs) for encoder in self._encoders]
        coverages += [self._through(graph, pairs) for name, graph in self.graphs.items() if name != _MATCHING]
        return np.asarray(np.mean(coverages, axis=0))

    def _through(self, encoder: Graph, pairs: Sequence[Pair]) -> Floats:
        def encode(texts: Sequence[str]) -> list[Tokens]:
            return [outputs["tokens"] for outputs in encode_texts(encoder, texts, ["tokens"])]

        if not (encoder.pads and _MATCHING in self.graphs):
            return _coverage(encode, pairs)
        numbers: dict[str, int] = defaultdict(count().__next__)
        named = (text for pair in pairs for text in (pair.first, pair.second, pair.topic or pair.first))
        rows = np.fromiter(map(numbers.__getitem__, named), np.int64).reshape(-1, 3)
        has_topic = np.array([bool(pair.topic) for pair in pairs], np.float32)
        tokenized = tokenize(encoder, list(numbers))
        longest = tokenized.lengths[rows].max(axis=1)
        fits = longest <= encoder.metadata["max_tokens"]
        short = np.flatnonzero(fits)

        def run(batch: Sequence[int]) -> Any:
            texts, places = np.unique(rows[indices := short[batch]], return_inverse=True)
            inputs = tokenized.batch(texts) | {
                "pairs": places.reshape(-1, 3),
                "has_topic": has_topic[indices],
            }
            inputs |= encoder.run_bound(inputs)
            return self.graphs[_MATCHING].run_bound(inputs, to_host=["coverage"])["coverage"].tolist()

        coverage = np.zeros(len(pairs))
        coverage[fits] = in_batches(encoder, (2 * longest[short]).tolist(), run, "Scoring")
        coverage[~fits] = _coverage(encode, [*compress(pairs, ~fits)])
        return coverage


def _coverage(encode: Callable[[Sequence[str]], Sequence[Tokens]], pairs: Sequence[Pair]) -> Floats:
    return np.asarray(match_tokens(encode, pairs)[:, 1:].mean(axis=1))
