"""A user's labelled pairs, in folds that share no topic."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from harness.api.errors import UsageError
from harness.api.examples import LabelledPair
from harness.kinds.similarity.corpora.ukp import Fold
from harness.storage.hashing import digest
from harness.tables.names import normal

log = logging.getLogger(__name__)

_FOLDS = 4
_FEWEST_GROUPS, _MOST_PARTS = 3, 12
# Metrics are computed within each group, which a handful of pairs cannot bear.
_FEWEST_IN_A_GROUP = 5


def group_names(examples: Sequence[LabelledPair]) -> list[str]:
    """Each pair's topic. If topics are too few or too small, a part that stands in for one."""
    if len(examples) < 2 * _FEWEST_GROUPS:
        raise UsageError(f"Folds need at least {2 * _FEWEST_GROUPS} pairs, and there are {len(examples)}.")
    spellings: dict[str, str] = {}
    typed = (example.pair.topic or "(no topic)" for example in examples)
    topics = [spellings.setdefault(normal(topic), topic) for topic in typed]
    sizes = Counter(topics)
    large = [topic for topic, size in sizes.items() if size >= _FEWEST_IN_A_GROUP]
    if len(large) >= _FEWEST_GROUPS and len(topics) >= _FEWEST_IN_A_GROUP * len(sizes):
        if small := [topic for topic in sizes if topic not in large]:
            log.warning(
                "Topics too small to score alone join larger ones: %s", ", ".join(map(repr, small[:5]))
            )
        return _spread(topics, {topic: sizes[topic] for topic in large})
    loads = Counter(parts := _parts(topics)).values()
    if len(loads) >= _FEWEST_GROUPS and min(loads) >= min(_FEWEST_IN_A_GROUP, len(topics) // 6):
        log.info("The topics are small, so they are scored in parts that may each hold several.")
        return parts
    linked = _linked_by_texts(examples)
    if max(Counter(linked).values()) > len(linked) / _FEWEST_GROUPS:
        log.warning(
            "There are too few topics to split by, and texts recur. Supervised scores will be too high."
        )
        return _parts([str(index) for index in range(len(examples))])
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


def _linked_by_texts(examples: Sequence[LabelledPair]) -> list[str]:
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(text for example in examples for text in (example.pair.first, example.pair.second))
    for example in examples:
        sets.merge(example.pair.first, example.pair.second)
    return [sets[example.pair.first] for example in examples]
