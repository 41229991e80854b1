"""Exact decoding as an integer program, within bounds on its size and its search.

The bounds count links, coefficients and nodes. A limit on time would make the result depend on the machine.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from harness.api.components import Booleans, Floats
from harness.parsing.problem import Integers, Labelling, Potentials, Rules, closure

# The solver's work before its first node grows steeply with the links, however few the coefficients.
_MAX_LINKS = 160
_MAX_COEFFICIENTS = 20_000
_MAX_NODES = 200


class _TooLargeError(Exception):
    pass


class _Program:
    """Maximise a weighted sum of variables between 0 and 1, under linear constraints."""

    def __init__(self) -> None:
        self._gains: list[float] = []
        self._is_integer: list[bool] = []
        self._entries: list[tuple[int, int, float]] = []
        self._limits: list[tuple[float, float]] = []

    def variables(self, gains: Floats, *, integer: bool = False) -> Integers:
        first = len(self._gains)
        self._gains += gains.ravel().tolist()
        self._is_integer += [integer] * gains.size
        return np.arange(first, first + gains.size).reshape(gains.shape)

    def constrain(self, plus: Iterable[int], minus: Iterable[int], low: float, high: float) -> None:
        self.weigh(
            [*((variable, 1.0) for variable in plus), *((variable, -1.0) for variable in minus)], low, high
        )

    def weigh(self, terms: Iterable[tuple[int, float]], low: float, high: float) -> None:
        self._entries += [(len(self._limits), variable, weight) for variable, weight in terms]
        self._limits.append((low, high))
        if len(self._entries) > _MAX_COEFFICIENTS:
            raise _TooLargeError

    def solve(self) -> Floats | None:
        from scipy.optimize import milp
        from scipy.sparse import coo_array

        rows, columns, weights = zip(*self._entries, strict=True)
        matrix = coo_array((weights, (rows, columns)), shape=(len(self._limits), len(self._gains)))
        solution: Floats | None = milp(
            -np.array(self._gains),
            integrality=self._is_integer,
            bounds=(0, 1),
            constraints=(matrix, *np.array(self._limits).T),
            options={"node_limit": _MAX_NODES, "mip_rel_gap": 0},
        ).x
        return solution


def solve(potentials: Potentials, rules: Rules) -> Labelling | None:
    """None if the bounds allowed no answer."""
    gains = potentials.link_gains(rules)
    candidates = _candidate_links(gains, potentials)
    reach = closure(candidates)
    if rules.order in ("transitive", "tree"):
        candidates = (reach | (rules.order == "tree")) & np.isfinite(gains).any(axis=(2, 3))
    independent = not potentials.types_matter(rules) and potentials.together is None and rules.order != "tree"
    if not len(gains) or (independent and (rules.order == "free" or not reach.diagonal().any())):
        links = potentials.links > 0
        np.fill_diagonal(links, False)
        if (links == candidates).all():
            return Labelling(potentials.types.argmax(axis=1), links)
    if candidates.sum() > _MAX_LINKS:
        return None

    program = _Program()
    types = program.variables(potentials.types, integer=True)
    chosen = program.variables(potentials.links[candidates], integer=True)
    link = {
        (int(a), int(b)): int(variable)
        for (a, b), variable in zip(np.argwhere(candidates), chosen, strict=True)
    }
    try:
        for own in types:
            program.constrain(own, [], 1, 1)
        if potentials.types_matter(rules):
            _tie_types(program, types, link, potentials, rules)
        _tie_link_pairs(program, link, potentials)
        _order(program, link, candidates, rules)
    except _TooLargeError:
        return None
    if (solution := program.solve()) is None:
        return None
    links = np.zeros_like(candidates)
    links[candidates] = solution[chosen] > 0.5
    return Labelling(solution[types].argmax(axis=1), links)


def _candidate_links(gains: Floats, potentials: Potentials) -> Booleans:
    """Links whose gain can be positive. Any other is in an optimum only if transitivity requires it."""
    best = gains.max(axis=(2, 3))
    if potentials.together is not None:
        coparents, siblings = potentials.together
        best = best + coparents.clip(min=0).sum(axis=2).T + siblings.clip(min=0).sum(axis=2)
    return np.asarray(best > 0)


def _tie_types(
    program: _Program, types: Integers, link: dict[tuple[int, int], int], potentials: Potentials, rules: Rules
) -> None:
    """Variables for each pair's two types, and for the types that its link joins."""
    square = (types.shape[1],) * 2
    allowed = np.ones(square, dtype=bool) if rules.allowed is None else rules.allowed
    for a, b in combinations(range(len(types)), 2):
        if potentials.pair_types is not None:
            both = program.variables(potentials.pair_types[a, b] + potentials.pair_types[b, a].T)
        elif (a, b) in link or (b, a) in link:
            both = program.variables(np.zeros(square))
        else:
            continue
        for pair, table in (((a, b), both), ((b, a), both.T)):
            for row, own in zip(table, types[pair[0]], strict=True):
                program.constrain(row, [own], 0, 0)
            if pair in link:
                gains = np.zeros(square) if potentials.link_types is None else potentials.link_types[pair]
                joined = program.variables(gains[allowed])
                program.constrain(joined, [link[pair]], 0, 0)
                for part, whole in zip(joined, table[allowed], strict=True):
                    program.constrain([part], [whole], -1, 0)


def _tie_link_pairs(program: _Program, link: dict[tuple[int, int], int], potentials: Potentials) -> None:
    """A variable for each two links that share an end, which is 1 when both are."""
    if potentials.together is None:
        return
    coparents, siblings = potentials.together
    for node in range(len(coparents)):
        incoming = {a: variable for (a, b), variable in link.items() if b == node}
        outgoing = {b: variable for (a, b), variable in link.items() if a == node}
        for table, neighbours in ((coparents[node], incoming), (siblings[node], outgoing)):
            for a, c in combinations(neighbours, 2):
                (both,) = program.variables(table[a, c : c + 1])
                if table[a, c] < 0:
                    program.constrain([neighbours[a], neighbours[c]], [both], -1, 1)
                elif table[a, c] > 0:
                    program.constrain([both], [neighbours[a]], -1, 0)
                    program.constrain([both], [neighbours[c]], -1, 0)


def _order(program: _Program, link: dict[tuple[int, int], int], candidates: Booleans, rules: Rules) -> None:
    if rules.order == "transitive":
        for (a, b), first in link.items():
            for c in np.flatnonzero(candidates[b]).tolist():
                program.constrain([first, link[b, c]], [link[a, c]] if (a, c) in link else [], -1, 1)
    elif rules.order != "free":
        # Each proposition has a height, and a link must lead to a greater one, which rules out cycles.
        heights = program.variables(np.zeros(len(candidates)))
        step = 1 / len(candidates)
        for (a, b), variable in link.items():
            program.weigh([(heights[a], 1), (heights[b], -1), (variable, 1 + step)], -1, 1)
    if rules.order == "tree" and link:
        program.constrain(link.values(), [], len(candidates) - 1, len(candidates) - 1)
        for a, targets in enumerate(candidates):
            program.constrain([link[a, b] for b in np.flatnonzero(targets).tolist()], [], 0, 1)
        # The heights imply these, but only for whole numbers. Stated, they shorten the search.
        for a, b in link:
            if a < b and (b, a) in link:
                program.constrain([link[a, b], link[b, a]], [], 0, 1)
