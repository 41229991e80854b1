"""A user's labelled examples, in folds that share no topic."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from harness.api.errors import UsageError
from harness.kinds.similarity.corpora.ukp import Fold
from harness.storage.hashing import digest
from harness.tables.names import normal

log = logging.getLogger(__name__)

_FOLDS = 4
_FEWEST_GROUPS, _MOST_PARTS = 3, 12
# Metrics are computed within each group, which a handful of pairs cannot bear.
_FEWEST_IN_A_GROUP = 5


def group_names(topics: Sequence[str | None], texts: Sequence[Sequence[str]]) -> list[str]:
    """Each example's topic. If topics are too few or too small, a part that stands in for one.

    `texts` has the texts of each example, which then are kept within one part.
    """
    if len(topics) < 2 * _FEWEST_GROUPS:
        raise UsageError(f"Folds need at least {2 * _FEWEST_GROUPS} rows, and there are {len(topics)}.")
    spellings: dict[str, str] = {}
    typed = (topic or "(no topic)" for topic in topics)
    named = [spellings.setdefault(normal(topic), topic) for topic in typed]
    sizes = Counter(named)
    large = [topic for topic, size in sizes.items() if size >= _FEWEST_IN_A_GROUP]
    if len(large) >= _FEWEST_GROUPS and len(topics) >= _FEWEST_IN_A_GROUP * len(sizes):
        if small := [topic for topic in sizes if topic not in large]:
            log.warning(
                "Topics too small to score alone join larger ones: %s", ", ".join(map(repr, small[:5]))
            )
        return _spread(named, {topic: sizes[topic] for topic in large})
    loads = Counter(parts := _parts(named)).values()
    if len(loads) >= _FEWEST_GROUPS and min(loads) >= min(_FEWEST_IN_A_GROUP, len(topics) // 6):
        log.info("The topics are small, so they are scored in parts that may each hold several.")
        return parts
    linked = _linked(texts)
    if max(Counter(linked).values()) > len(linked) / _FEWEST_GROUPS:
        log.warning(
            "There are too few topics to split by, and texts recur. Supervised scores will be too high."
        )
        return _parts([str(index) for index in range(len(topics))])
    log.warning("There are too few topics to split by. Folds share no text, but do share their subject.")
    return _parts(linked)


def tested_groups(groups: Sequence[str]) -> list[list[str]]:
    """The groups that each fold tests."""
    order = sorted(set(groups), key=digest)
    return [order[start::_FOLDS] for start in range(min(_FOLDS, len(order)))]


def folds_of(groups: Sequence[str]) -> list[Fold]:
    """A quarter of the groups are tested, and of the others a fifth are dev data."""
    tested, folds = tested_groups(groups), []
    for number, test in enumerate(tested):
        others = [name for names in (*tested[number + 1 :], *tested[:number]) for name in names]
        dev = others[::5]
        folds.append(Fold(tuple(name for name in others if name not in dev), tuple(dev), tuple(test)))
    return folds


def _parts(units: Sequence[str]) -> list[str]:
    """Of like sizes, each unit whole in one of them."""
    count = int(np.clip(len(units) // 20, _FEWEST_GROUPS, _MOST_PARTS))
    return _spread(units, {f"part {number + 1}": 0 for number in range(count)})


def _spread(units: Sequence[str], loads: dict[str, int]) -> list[str]:
    """Each unit that is not already a group joins the one with the least load."""
    place = {group: group for group, load in loads.items() if load}
    for unit, size in sorted(Counter(units).items(), key=lambda item: (-item[1], digest(item[0]))):
        if unit not in place:
            place[unit] = min(loads, key=loads.__getitem__)
            loads[place[unit]] += size
    return [place[unit] for unit in units]


def _linked(texts: Sequence[Sequence[str]]) -> list[str]:
    """For each example, one text that stands for all the examples that share texts with it."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(text for example in texts for text in example)
    for first, *others in texts:
        for other in others:
            sets.merge(first, other)
    return [sets[first] for first, *_ in texts]
