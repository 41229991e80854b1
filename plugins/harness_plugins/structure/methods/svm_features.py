"""The structured SVM's features. Words, word pairs and cues stand in for a parser's output."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise, permutations
from math import log
from typing import Any

import numpy as np

from harness import ArgumentGraph, Floats
from harness.parsing import CUES, PAIR_FEATURES, PROPOSITION_FEATURES, Surface

LINK_PAIR_FEATURES = PAIR_FEATURES + 6
TRIPLE_FEATURES = 35

_WORD_PAIRS, _LINK_WORDS = 2000, 500
_CONTEXT_FEATURES = PROPOSITION_FEATURES + 2 * len(CUES)


def learn_vocabulary(graphs: Sequence[ArgumentGraph]) -> dict[str, Any]:
    surfaces = [Surface.of(graph) for graph in graphs]
    propositions = [_stems(words) for surface in surfaces for words in surface.words]
    stems = Counter(stem for own in propositions for stem in dict.fromkeys(own))
    pairs = Counter(pair for own in propositions for pair in dict.fromkeys(_word_pairs(own)))
    links = [(surface, link) for surface, graph in zip(surfaces, graphs, strict=True) for link in graph.links]
    associations: dict[str, list[float]] = {}
    for role in ("source", "target"):
        at_end = Counter(stem for s, link in links for stem in set(_stems(s.words[getattr(link, role)])))
        for stem, count in at_end.items():
            pmi = log(count) - log(stems[stem]) - log(len(links) / len(propositions))
            associations.setdefault(stem, []).append(pmi)
    return {
        "terms": sorted([*stems, *(pair for pair, _ in pairs.most_common(_WORD_PAIRS))]),
        "link_terms": sorted(
            term for counts in (stems, pairs) for term, _ in counts.most_common(_LINK_WORDS)
        ),
        "linking": sorted(stem for stem, pmis in associations.items() if max(pmis) > 0),
        "unlinking": sorted(stem for stem, pmis in associations.items() if min(pmis) < 0),
    }


class Features:
    def __init__(self, vocabulary: dict[str, Any]) -> None:
        self._terms = {term: index for index, term in enumerate(vocabulary["terms"])}
        self._link_terms = {term: index for index, term in enumerate(vocabulary["link_terms"])}
        self._associated = [set(vocabulary["linking"]), set(vocabulary["unlinking"])]
        self.for_types_width = len(self._terms) + _CONTEXT_FEATURES
        self.for_links_width = len(self._link_terms) + _CONTEXT_FEATURES + 4

    def for_types(self, surface: Surface) -> Floats:
        return np.hstack([_bags(surface, self._terms), _context(surface)], dtype=np.float32)

    def for_links(self, surface: Surface) -> Floats:
        """Of a proposition as one end of a link."""
        stems = [_stems(words) for words in surface.words]
        shares = np.array(
            [[sum(s in k for s in own) / max(len(own), 1) for k in self._associated] for own in stems]
        )
        return np.hstack(
            [_bags(surface, self._link_terms), _context(surface), shares, shares > 0], dtype=np.float32
        )


def link_pairs(surface: Surface) -> Floats:
    """(n, n, LINK_PAIR_FEATURES)"""
    index = np.arange(count := len(surface.texts))
    steps = index - index[:, None]
    between = np.minimum(np.abs(steps) - 1, 30) / 30
    order = [
        steps > 0,
        steps < 0,
        between,
        np.sqrt(between.clip(0)),
        np.abs(steps) == 2,
        min(count, 30) / 30 + 0 * steps,
    ]
    return np.concatenate([surface.pairs(), np.stack(order, axis=-1)], axis=-1, dtype=np.float32)


def triples(surface: Surface) -> Floats:
    """(n, n, n, TRIPLE_FEATURES)"""
    members = np.indices((len(surface.texts),) * 3)
    same, matrix = surface.same_sentence(), surface.content_matrix()
    shared, sentence = matrix @ matrix.T, surface.sentences[members, 0]
    by_all = np.einsum("aw,bw,cw->abc", matrix, matrix, matrix, optimize=True)
    sizes = [shared[member, member] for member in members]
    in_pairs = [shared[a, b] for a, b in combinations(members, 2)]
    pair_sizes = list(combinations(sizes, 2))
    unions = [a + b - both for (a, b), both in zip(pair_sizes, in_pairs, strict=True)]
    columns = [
        np.ptp(sentence, axis=0) == 0,
        *(same[a, b] for a, b in combinations(members, 2)),
        *((a < b) & (b < c) for a, b, c in permutations(members)),
        *(np.ptp(sentence, axis=0) <= most for most in range(1, 6)),
        *(count > 0 for count in (by_all, *in_pairs)),
        by_all / (1 + sum(sizes) - sum(in_pairs) + by_all),
        *(both / (1 + union) for both, union in zip(in_pairs, unions, strict=True)),
        *(by_all / (1 + size) for size in (*sizes, *unions)),
        *(both / (1 + size) for both, two in zip(in_pairs, pair_sizes, strict=True) for size in two),
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def _stems(words: Sequence[str]) -> list[str]:
    return [word.removesuffix("s") if len(word) > 3 else word for word in words]


def _word_pairs(stems: Sequence[str]) -> list[str]:
    return [f"{a} {b}" for a, b in pairwise(["^", *stems])]


def _bags(surface: Surface, columns: dict[str, int]) -> Floats:
    bags = np.zeros((len(surface.words), len(columns)), dtype=np.float32)
    for bag, stems in zip(bags, map(_stems, surface.words), strict=True):
        bag[[columns[term] for term in (*stems, *_word_pairs(stems)) if term in columns]] = 1
    return bags


def _context(surface: Surface) -> Floats:
    """A proposition's own surface features, and the cues that come before and after it."""
    cues = surface.cues().astype(int)
    earlier = cues.cumsum(axis=0) - cues
    return np.hstack([surface.propositions(), earlier > 0, cues.sum(axis=0) - earlier - cues > 0])
