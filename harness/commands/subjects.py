"""How each kind of plugin is called, and on what. The texts are model-written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.api.argument_graphs import ArgumentGraph, Link, Proposition
from harness.api.examples import Compression, Pair, hold_out
from harness.api.spans import kept_spans
from harness.kinds.similarity.corpora.ukp import read_sample
from harness.kinds.similarity.scorers import score_pairs
from harness.parsing import sentences

_TEXTS = (
    "Wind farms kill birds, but coal plants kill far more.",
    "Taxes should fall.",
    "A café's rent rose by 40% — twice! 🙂 Nobody can pay that. We need a cap.",
    "Fines never work.",
)
_EMPTY = ("", " ")
_LONG = ("The council should widen the pavements before it adds another lane for cars, " * 120,)


@dataclass(frozen=True)
class Subject:
    call: Callable[[Any, Sequence[Any]], list[Any]]
    """From what was built and some items to a result for each, which is a list of arrays."""
    items: Callable[[Sequence[str]], list[Any]]
    examples: Callable[[], tuple[Sequence[Any], Sequence[Any]]] = lambda: ((), ())
    """To train on, and for dev."""

    @property
    def usual(self) -> list[Any]:
        return self.items(_TEXTS)

    @property
    def empty(self) -> list[Any]:
        return self.items(_EMPTY)

    @property
    def long(self) -> list[Any]:
        return self.items(_LONG)


def _encode(encoder: Any, texts: Sequence[str]) -> list[Any]:
    return [[each.vectors, each.offsets] for each in encoder.encode(texts)]


def _compress(compressor: Any, texts: Sequence[str]) -> list[Any]:
    return [[kept_spans(*each)] for each in zip(texts, compressor.compress(texts), strict=True)]


def _pool(pooler: Any, items: Sequence[Any]) -> list[Any]:
    return [[pooler.pool(vectors, np.linspace(1, 2, len(vectors), dtype=np.float32))] for vectors in items]


def _score(scorer: Any, pairs: Sequence[Pair]) -> list[Any]:
    return [[scores] for scores in score_pairs(scorer, pairs)[1].T]


def _predict(predictor: Any, graphs: Sequence[ArgumentGraph]) -> list[Any]:
    return [
        [
            [each.type for each in graph.propositions],
            sorted((link.source, link.target) for link in graph.links),
        ]
        for graph in predictor.predict(graphs)
    ]


def _pairs(texts: Sequence[str]) -> list[Pair]:
    """They share some words, each pair another share, so that a lexical scorer's faults show too."""
    pairs = [
        Pair(text, f"{text[: len(text) // 2]} {_TEXTS[number - 1]}", None if number % 2 else "money")
        for number, text in enumerate(texts)
    ]
    empty = [Pair(text, text) for text in texts if not text.strip()]
    return [*pairs, *empty, *(Pair(_TEXTS[0], each.first, "money") for each in empty)]


def _token_vectors(texts: Sequence[str]) -> list[Any]:
    found = [
        np.random.default_rng(len(t)).standard_normal((1 + len(t.split()), 8), np.float32) for t in texts
    ]
    for vectors in found:
        # As in a run, where systems share them.
        vectors.flags.writeable = False
    return found


def _compressions() -> tuple[list[Compression], list[Compression]]:
    texts = sorted({each.pair.first for each in read_sample().examples})
    return hold_out([Compression(text, " ".join(text.split()[:5])) for text in texts])


def _graphs() -> tuple[list[ArgumentGraph], list[ArgumentGraph]]:
    graphs = []
    for number, each in enumerate(read_sample().examples[:20]):
        text, cut = f"{each.pair.first} {each.pair.second}", len(each.pair.first)
        spans = (Proposition(0, cut, "claim"), Proposition(cut + 1, len(text), "premise"))
        graphs.append(ArgumentGraph(str(number), text, spans, (Link(1, 0, "supports"),)))
    return hold_out(graphs)


SUBJECTS = {
    "encoder": Subject(_encode, list),
    "compressor": Subject(_compress, list, _compressions),
    "pooler": Subject(_pool, _token_vectors),
    "structure_predictor": Subject(_predict, lambda texts: [*map(sentences, texts)], _graphs),
    "scorer": Subject(
        _score,
        _pairs,
        lambda: hold_out(read_sample().examples),
    ),
}
