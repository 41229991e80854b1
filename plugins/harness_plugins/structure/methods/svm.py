"""`svm_strict` (Niculae et al. 2017): the factor graph with linear scores."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from harness import ArgumentGraph, progress
from harness.parsing import Surface
from harness_plugins.structure.learning.examples import Example, Inputs, Labels, token_ranges
from harness_plugins.structure.learning.layers import span_means
from harness_plugins.structure.learning.learners import Learner
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.methods import svm_features
from harness_plugins.structure.methods.factor_graph import MAX_SECOND_ORDER, FactorGraph, FactorGraphParser
from harness_plugins.structure.settings import Svm, Variant


class LinearNetwork(FactorGraph):
    def __init__(
        self, features: svm_features.Features, vector_width: int, labels: Labels, variant: Variant
    ) -> None:
        super().__init__(variant, labels)
        self.types = nn.Parameter(torch.zeros(features.for_types_width + vector_width, len(labels.types)))
        self.ends = nn.Parameter(torch.zeros(2, features.for_links_width))
        self.pairs = nn.Parameter(torch.zeros(svm_features.LINK_PAIR_FEATURES))
        self.triples = nn.Parameter(torch.zeros(svm_features.TRIPLE_FEATURES, 2))

    def factors(self, inputs: Inputs, second_order: bool) -> dict[str, Tensor]:
        as_source, as_target = self.ends @ inputs["for_links"].T
        links = as_source[:, None] + as_target + inputs["pairs"] @ self.pairs
        found = {"types": inputs["for_types"] @ self.types, "links": links}
        if second_order:
            found["coparents"], found["siblings"] = (inputs["triples"] @ self.triples).unbind(-1)
        return found


class FrankWolfe:
    """Block-coordinate Frank-Wolfe with weighted averaging (Lacoste-Julien et al. 2013).

    It minimises `|w|^2 / 2 + C * sum(hinge)`. The scores are linear, so autograd gives the joint features.
    """

    def __init__(self, network: FactorGraph, examples: int, c: float) -> None:
        self._network, self._c = network, c
        zeros = torch.zeros_like(parameters_to_vector(network.parameters()))
        self._state = {
            "weights": zeros,
            "average": zeros.clone(),
            "shares": zeros.repeat(examples, 1),
            "costs": zeros.new_zeros(examples),
        }

    def run_epoch(self, examples: Sequence[Example], epoch: int, shuffler: random.Random) -> float:
        parameters = list(self._network.parameters())
        weights, average, shares, costs = (
            self._state[key] for key in ("weights", "average", "shares", "costs")
        )
        # The parameters become views of `weights`, and so follow each step.
        vector_to_parameters(weights, parameters)
        total, order = 0.0, shuffler.sample(range(len(examples)), len(examples))
        for step, index in enumerate(progress(order, f"Epoch {epoch + 1}"), epoch * len(examples)):
            margin, cost = self._network.violation(examples[index])
            features = parameters_to_vector(torch.autograd.grad(margin, parameters, materialize_grads=True))
            to_corner, to_cost = -self._c * features - shares[index], self._c * cost - costs[index]
            size = ((to_cost - to_corner @ weights) / (to_corner @ to_corner + 1e-12)).clamp(0, 1)
            shares[index] += size * to_corner
            costs[index] += size * to_cost
            weights += size * to_corner
            average.lerp_(weights, 2 / (step + 2))
            total += max(margin.item() + cost, 0)
        vector_to_parameters(average.clone(), parameters)
        return total / len(examples)

    def state(self) -> dict[str, Tensor]:
        return self._state

    def restore(self, state: dict[str, Tensor]) -> None:
        self._state = {key: value.to(self._state[key].device) for key, value in state.items()}


class SvmParser(FactorGraphParser[Svm]):
    def learn_vocabulary(self, graphs: Sequence[ArgumentGraph]) -> dict[str, Any]:
        return svm_features.learn_vocabulary(graphs)

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        features, all_inputs = svm_features.Features(self.vocabulary), []
        for graph, tokens in zip(graphs, self._vectors.encode(graphs), strict=True):
            surface, ranges = Surface.of(graph), token_ranges(graph, tokens.offsets)
            means = span_means(torch.from_numpy(tokens.vectors), ranges)
            inputs = {
                "ranges": ranges,
                "for_types": torch.cat([torch.from_numpy(features.for_types(surface)), means], dim=1),
                "for_links": torch.from_numpy(features.for_links(surface)),
                "pairs": torch.from_numpy(svm_features.link_pairs(surface)),
            }
            if self.settings.variant != "basic" and len(ranges) <= MAX_SECOND_ORDER:
                inputs["triples"] = torch.from_numpy(svm_features.triples(surface))
            all_inputs.append(inputs)
        return all_inputs

    def network(self) -> Network:
        features = svm_features.Features(self.vocabulary)
        return LinearNetwork(features, self._vectors.width, self.labels, self.settings.variant)

    def learner(self, network: Network, examples: int) -> Learner:
        assert isinstance(network, FactorGraph)
        return FrankWolfe(
            network, examples, self.settings.c or (0.3 if self.settings.variant == "basic" else 0.1)
        )
