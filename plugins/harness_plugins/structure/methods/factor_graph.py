"""The factor graph and structured hinge loss of Niculae et al. 2017, which their SVM and RNN share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from harness.parsing import Potentials, Rules, climb
from harness_plugins.structure.learning.examples import Example, Inputs, Labels
from harness_plugins.structure.learning.layers import offsets_between
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.parser import Parser
from harness_plugins.structure.learning.sources import WordVectors
from harness_plugins.structure.settings import Rnn, Svm, Variant

S = TypeVar("S", bound=Svm | Rnn)

_RANKS = ("reference", "testimony", "fact", "value", "policy")
MAX_SECOND_ORDER = 64
"""Triples grow with the cube of a comment's propositions, so a longer comment goes without."""


def rules_of(variant: Variant, labels: Labels) -> Rules:
    if variant == "basic":
        return Rules()
    if variant == "full":
        return Rules(labels.order)
    if set(labels.types) <= set(_RANKS):
        ranks = np.array([_RANKS.index(name) for name in labels.types])
        return Rules(labels.order, ranks[:, None] <= ranks)
    # The ranking is CDCP's. On another scheme, a link may join the types that one joined in training.
    return Rules(
        labels.order, np.array([[(a, b) in labels.linked_types for b in labels.types] for a in labels.types])
    )


class FactorGraph(Network):
    def __init__(self, variant: Variant, labels: Labels, link_weight: float = 1) -> None:
        """A missed link's cost is split into `link_weight`, on its gradient, and a margin."""
        super().__init__()
        self.variant = variant
        self.rules = rules_of(variant, labels)
        self.missed_link_cost, self.link_weight = max(labels.pairs_per_link - 1, 1), link_weight
        gates, types = 1 if variant == "basic" else 3, len(labels.types)
        self.compatibility = nn.Parameter(torch.zeros(gates, 2, types, types))

    @abstractmethod
    def factors(self, inputs: Inputs, second_order: bool) -> dict[str, Tensor]:
        """`types` and `links`, and if asked `coparents` and `siblings`."""

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        count = len(inputs["ranges"])
        steps = offsets_between(count, self.compatibility.device)
        gates = torch.stack([steps != 0, steps.abs() == 1, steps > 0][: len(self.compatibility)]).float()
        off, on = torch.einsum("gab,gsij->sabij", gates, self.compatibility)
        second_order = self.variant != "basic" and 3 <= count <= MAX_SECOND_ORDER
        return self.factors(inputs, second_order) | {"pair_types": off, "link_types": on - off}

    def loss(self, batch: Sequence[Example]) -> Tensor:
        return torch.stack([(margin + cost).relu() for margin, cost in map(self.violation, batch)]).mean()

    def violation(self, example: Example) -> tuple[Tensor, float]:
        """Loss-augmented decoding: the best labelling's score less the gold one's, and its cost."""
        scores, gold = self.scores(example.inputs), example.gold
        tables = {name: value.detach().cpu().numpy() for name, value in scores.items()}
        type_count = tables["types"].shape[1]
        augmented = {
            "types": tables["types"] + ~gold.earned("types", type_count),
            "links": tables["links"] + np.where(gold.links, -self.missed_link_cost / self.link_weight, 1),
        }
        predicted = climb(Potentials(**tables | augmented), self.rules)
        wrong = (predicted.types != gold.types).sum() + (predicted.links & ~gold.links).sum()
        cost = wrong + self.missed_link_cost * (gold.links & ~predicted.links).sum()
        margins = []
        for name, table in scores.items():
            signs = predicted.earned(name, type_count).astype(np.float32) - gold.earned(name, type_count)
            if name in ("links", "link_types"):
                signs[signs < 0] *= self.link_weight
            margins.append((table * torch.from_numpy(signs).to(table.device)).sum())
        return torch.stack(margins).sum(), float(cost)


class FactorGraphParser(Parser[S]):
    # Its scores are margins, and not probabilities.
    has_probabilities, thresholds = False, (0.0,)

    def prepare(self) -> None:
        self._vectors = WordVectors(self, self.settings.vectors)

    @property
    def rules(self) -> Rules:
        return rules_of(self.settings.variant, self.labels)
