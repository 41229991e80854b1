"""The factor scores of a comment's possible graphs, and the constraints that a graph must obey.

Shapes are in n propositions and T types. A pair's axes are source, then target.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Booleans, Floats

Integers = NDArray[np.integer]
Order = Literal["free", "acyclic", "transitive", "tree"]


@dataclass(frozen=True, eq=False)
class Rules:
    order: Order = "free"
    """A transitive graph is acyclic too, since nothing links to itself. In a tree, each proposition but the
    root is the source of one link."""
    allowed: Booleans | None = None
    """(T, T): the types that a link may join."""


@dataclass(frozen=True, eq=False)
class Labelling:
    types: Integers
    """(n,)"""
    links: Booleans
    """(n, n)"""

    def earned(self, factor: str, type_count: int) -> Booleans:
        """Which entries of one of the `Potentials` count towards this labelling's score."""
        types = np.eye(type_count, dtype=bool)[self.types]
        distinct = ~np.eye(len(self.types), dtype=bool)
        match factor:
            case "types":
                return types
            case "links":
                return self.links
            case "pair_types" | "link_types":
                pairs = distinct if factor == "pair_types" else self.links
                return np.asarray(pairs[:, :, None, None] & types[:, None, :, None] & types[None, :, None, :])
        neighbours = self.links.T if factor == "coparents" else self.links
        return np.asarray(neighbours[:, :, None] & neighbours[:, None, :] & distinct)


@dataclass(frozen=True, eq=False)
class Potentials:
    types: Floats
    """(n, T)"""
    links: Floats
    """(n, n): the gain of a link over none."""
    pair_types: Floats | None = None
    """(n, n, T, T): added for every ordered pair."""
    link_types: Floats | None = None
    """(n, n, T, T): added for linked pairs."""
    coparents: Floats | None = None
    """(n, n, n): [b, a, c] is added if both a -> b and c -> b are links."""
    siblings: Floats | None = None
    """(n, n, n): [b, a, c] is added if both b -> a and b -> c are links."""

    def score(self, labelling: Labelling) -> float:
        tables = {name: getattr(self, name) for name in self.__dataclass_fields__}
        count = self.types.shape[1]
        return float(
            sum(t[labelling.earned(name, count)].sum() for name, t in tables.items() if t is not None)
        )

    @cached_property
    def together(self) -> tuple[Floats, Floats] | None:
        """The joint score of two links as co-parents and as siblings, summed over their two orders."""
        if self.coparents is None and self.siblings is None:
            return None
        count = len(self.types)
        tables = [
            np.zeros((count,) * 3) if table is None else table for table in (self.coparents, self.siblings)
        ]
        coparents, siblings = (
            (table + table.transpose(0, 2, 1)) * ~np.eye(count, dtype=bool) for table in tables
        )
        return coparents, siblings

    def link_gains(self, rules: Rules) -> Floats:
        """(n, n, T, T) less any second-order scores, and minus infinity where a link is not allowed."""
        count, type_count = self.types.shape
        gains = np.where(np.eye(count, dtype=bool), -np.inf, self.links)[:, :, None, None]
        if self.link_types is not None:
            gains = gains + self.link_types
        if rules.allowed is not None:
            gains = np.where(rules.allowed, gains, -np.inf)
        return np.broadcast_to(gains, (count, count, type_count, type_count))

    def types_matter(self, rules: Rules) -> bool:
        """Whether types and links must be chosen together."""
        return not (self.pair_types is None and self.link_types is None and rules.allowed is None)


def closure(links: Booleans) -> Booleans:
    reach = links.copy()
    for middle in range(len(reach)):
        reach |= reach[:, middle, None] & reach[middle]
    return reach
