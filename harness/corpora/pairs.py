"""A user's labelled pairs, in folds that share no topic."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from harness.corpora.aspect import Fold
from harness.errors import UsageError
from harness.files import digest
from harness.systems import LabelledPair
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
    typed = (each.pair.topic or "(no topic)" for each in examples)
    topics = [spellings.setdefault(normal(topic), topic) for topic in typed]
    if (count := len(set(topics))) >= _FEWEST_GROUPS:
        if len(topics) >= _FEWEST_IN_A_GROUP * count or count <= _MOST_PARTS:
            return topics
        log.info("The topics are small, so they are scored in parts that each hold several.")
        return _parts(topics)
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
        others = [name for each in (*tested[number + 1 :], *tested[:number]) for name in each]
        dev = others[::5]
        folds.append(Fold(tuple(name for name in others if name not in dev), tuple(dev), tuple(test)))
    return folds


def _parts(units: Sequence[str]) -> list[str]:
    """Of like sizes, each unit whole in one of them."""
    loads = [0] * int(np.clip(len(units) // 20, _FEWEST_GROUPS, _MOST_PARTS))
    place = {}
    for unit, size in sorted(Counter(units).items(), key=lambda each: (-each[1], digest(each[0]))):
        place[unit] = loads.index(min(loads))
        loads[place[unit]] += size
    return [f"part {place[unit] + 1}" for unit in units]


def _linked_by_texts(examples: Sequence[LabelledPair]) -> list[str]:
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(text for each in examples for text in (each.pair.first, each.pair.second))
    for each in examples:
        sets.merge(each.pair.first, each.pair.second)
    return [sets[each.pair.first] for each in examples]
