"""What structure predictors and parser bundles share, in NumPy. The names below are public."""

from harness.parsing.boundaries import sentences, tagged, tags_of
from harness.parsing.comments import check_graph, decode, labelled_graph, token_ranges
from harness.parsing.greedy import climb
from harness.parsing.problem import Labelling, Order, Potentials, Rules, closure
from harness.parsing.scheme import Scheme
from harness.parsing.surface import CUES, PAIR_FEATURES, PROPOSITION_FEATURES, Surface
from harness.parsing.words import Words

__all__ = [
    "CUES",
    "PAIR_FEATURES",
    "PROPOSITION_FEATURES",
    "Labelling",
    "Order",
    "Potentials",
    "Rules",
    "Scheme",
    "Surface",
    "Words",
    "check_graph",
    "climb",
    "closure",
    "decode",
    "labelled_graph",
    "sentences",
    "tagged",
    "tags_of",
    "token_ranges",
]
