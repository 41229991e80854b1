"""Finding the best graph that some rules allow, by a search that is bounded and repeatable."""

from harness_plugins.structure.decoding.exact import solve
from harness_plugins.structure.decoding.greedy import climb
from harness_plugins.structure.decoding.problem import Labelling, Potentials, Rules

__all__ = ["Labelling", "Potentials", "Rules", "climb", "decode"]


def decode(potentials: Potentials, rules: Rules) -> Labelling:
    """The optimum if the problem is within the exact search's bounds, and else the best that was found."""
    found = [climb(potentials, rules), solve(potentials, rules)]
    return max(filter(None, found), key=potentials.score)
