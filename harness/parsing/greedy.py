"""Greedy decoding within the rules. It alternates between the best links and the best types."""

import numpy as np

from harness.api.components import Booleans, Floats
from harness.parsing.problem import Integers, Labelling, Potentials, Rules

_ROUNDS = 3
_PASSES = 3


def climb(potentials: Potentials, rules: Rules) -> Labelling:
    gains, index = potentials.link_gains(rules), np.arange(len(potentials.types))
    types = potentials.types.argmax(axis=1)
    for _ in range(_ROUNDS):
        links = _add_links(gains[index[:, None], index, types[:, None], types], potentials, rules)
        if not potentials.types_matter(rules):
            break
        before, types = types, _retype(types, links, gains, potentials)
        if (before == types).all():
            break
    return Labelling(types, links)


def _add_links(gains: Floats, potentials: Potentials, rules: Rules) -> Booleans:
    """Take links best first, each with those it implies, whenever together they gain."""
    if rules.order == "free" and potentials.together is None:
        return gains > 0
    links, reach = np.zeros(gains.shape, dtype=bool), np.eye(len(gains), dtype=bool)
    # A tree needs its links, even at a loss.
    least = -np.inf if rules.order == "tree" else 0
    for _ in range(_PASSES):
        sources, targets = np.nonzero((gains > least) & ~links)
        taken = links.sum()
        for best in np.argsort(-gains[sources, targets], kind="stable"):
            source, target = sources[best], targets[best]
            if links[source, target] or (rules.order != "free" and reach[target, source]):
                continue
            if rules.order == "tree" and links[source].any():
                continue
            implied = reach[:, source, None] & reach[target]
            new = np.nonzero(implied & ~links) if rules.order == "transitive" else ([source], [target])
            gain, later_gains = _take(gains, np.array(new), potentials)
            if gain > least:
                links[new], gains = True, later_gains
                reach |= implied
        if links.sum() == taken:
            break
    return links


def _take(gains: Floats, new: Integers, potentials: Potentials) -> tuple[float, Floats]:
    """What the links `new` (2, count) gain, and what each other link would gain after them."""
    if potentials.together is None:
        return float(gains[new[0], new[1]].sum()), gains
    coparents, siblings = potentials.together
    total, gains = 0.0, gains.copy()
    for source, target in new.T.tolist():
        total += gains[source, target]
        gains[:, target] += coparents[target, source]
        gains[source] += siblings[source, target]
    return total, gains


def _retype(types: Integers, links: Booleans, gains: Floats, potentials: Potentials) -> Integers:
    """Give each proposition in turn its best type, with everything else fixed."""
    types, index = types.copy(), np.arange(len(types))
    tables = np.where(links[:, :, None, None], gains, 0)
    if potentials.pair_types is not None:
        tables = tables + potentials.pair_types
        tables[index, index] = 0
    for own in index:
        with_others = tables[own, index, :, types].sum(axis=0) + tables[index, own, types].sum(axis=0)
        types[own] = (potentials.types[own] + with_others).argmax()
    return types
