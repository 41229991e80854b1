"""What the trainer needs of a network, and the form that the biaffine parsers share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from harness_plugins.structure.learning.examples import Example, Inputs, padded


class Network(nn.Module, ABC):
    @abstractmethod
    def loss(self, batch: Sequence[Example]) -> Tensor: ...

    @abstractmethod
    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        """One comment's `Potentials` by name and, if it labels links, `labels` (n, n, link types)."""


class Logits(NamedTuple):
    types: Tensor
    """(comments, n, types)"""
    links: Tensor
    """(comments, n, n)"""
    labels: Tensor | None = None
    """(comments, n, n, link types)"""

    def probabilities(self) -> dict[str, Tensor]:
        found = {"types": self.types.float().softmax(-1), "links": self.links.float().sigmoid()}
        return found if self.labels is None else found | {"labels": self.labels.float().softmax(-1)}

    def losses(
        self, batch: Sequence[Example], type_weights: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Cross-entropies: of each proposition's type, each pair's link, and each gold link's label."""
        mask = padded([torch.ones_like(example.types, dtype=torch.bool) for example in batch])
        types, links = (
            padded([example.types for example in batch]),
            padded([example.links for example in batch]),
        )
        pairs, linked = pair_mask(batch), links > 0
        type_losses = cross_entropy(self.types[mask].float(), types[mask], type_weights, reduction="none")
        link_losses = binary_cross_entropy_with_logits(self.links.float(), linked.float(), reduction="none")
        if self.labels is None:
            return type_losses, link_losses[pairs], type_losses.new_zeros(0)
        label_losses = cross_entropy(self.labels[linked].float(), links[linked] - 1, reduction="none")
        return type_losses, link_losses[pairs], label_losses


def pair_mask(batch: Sequence[Example]) -> Tensor:
    """(comments, n, n): the ordered pairs of distinct propositions."""
    return padded(
        [~torch.eye(len(example.types), dtype=torch.bool, device=example.types.device) for example in batch]
    )
