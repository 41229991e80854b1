"""Comments as tensors, and the labels that a corpus uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from torch import Tensor

from harness import ArgumentGraph, parsing
from harness.parsing import Labelling, Order, closure

Inputs = dict[str, Tensor]


@dataclass(frozen=True)
class Example:
    graph: ArgumentGraph
    inputs: Inputs
    types: Tensor
    """(n,)"""
    links: Tensor
    """(n, n): 0 for no link, and else 1 more than the index of its label."""

    @property
    def gold(self) -> Labelling:
        return Labelling(self.types.cpu().numpy(), self.links.cpu().numpy() > 0)


class Labels(BaseModel):
    """What the training graphs show of a corpus's scheme."""

    types: list[str]
    type_counts: list[int]
    link_types: list[str | None]
    linked_types: list[tuple[str, str]]
    """The types of source and target that some link joins."""
    transitive: bool
    pairs_per_link: float
    trees: bool = False
    link_type_by_ends: list[list[int]] | None = None
    """As `Scheme` takes it."""

    @classmethod
    def of(cls, graphs: Sequence[ArgumentGraph]) -> "Labels":
        types = [str(span.type) for graph in graphs for span in graph.propositions]
        links = [(graph.propositions, link) for graph in graphs for link in graph.links]
        pairs = sum(len(graph.propositions) * (len(graph.propositions) - 1) for graph in graphs)
        labels = cls(
            types=sorted(set(types)),
            type_counts=[types.count(name) for name in sorted(set(types))],
            link_types=sorted({link.type for _, link in links}, key=str) or [None],
            linked_types=sorted(
                {(str(spans[link.source].type), str(spans[link.target].type)) for spans, link in links}
            ),
            transitive=all(map(_is_transitive, graphs)),
            pairs_per_link=pairs / max(len(links), 1),
            trees=all(map(_is_tree, graphs)),
        )
        typed = {(spans[link.source].type, spans[link.target].type, link.type) for spans, link in links}
        if labels.trees and len(typed) == len(labels.linked_types):
            index = {(a, b): labels.link_types.index(own) for a, b, own in typed}
            labels.link_type_by_ends = [[index.get((a, b), -1) for b in labels.types] for a in labels.types]
        return labels

    @property
    def type_weights(self) -> Tensor:
        """F1 is averaged over types, so rarer ones count for more."""
        counts = torch.tensor(self.type_counts, dtype=torch.float32)
        return (counts.mean() / counts).sqrt().clamp(max=2)

    @property
    def order(self) -> Order:
        """The strictest rule that suits the corpus."""
        return "tree" if self.trees else "transitive" if self.transitive else "acyclic"

    def example(self, graph: ArgumentGraph, inputs: Inputs, device: torch.device) -> Example:
        types = torch.tensor([self.types.index(str(span.type)) for span in graph.propositions])
        links = torch.zeros(len(types), len(types), dtype=torch.long)
        for link in graph.links:
            links[link.source, link.target] = 1 + self.link_types.index(link.type)
        return Example(graph, inputs, types.to(device), links.to(device))


def _is_transitive(graph: ArgumentGraph) -> bool:
    links = _matrix(graph)
    return bool(((closure(links) == links) | np.eye(len(links), dtype=bool)).all())


def _is_tree(graph: ArgumentGraph) -> bool:
    links = _matrix(graph)
    is_acyclic = not closure(links).diagonal().any()
    return is_acyclic and sorted(links.sum(axis=1)) == [0] + [1] * (len(links) - 1)


def _matrix(graph: ArgumentGraph) -> NDArray[np.bool_]:
    links = np.zeros((len(graph.propositions),) * 2, dtype=bool)
    for link in graph.links:
        links[link.source, link.target] = True
    return links


def token_ranges(graph: ArgumentGraph, offsets: NDArray[np.integer]) -> Tensor:
    return torch.from_numpy(parsing.token_ranges(graph, offsets))


def padded(tensors: Sequence[Tensor]) -> Tensor:
    """A stack of tensors, each filled out with zeros along every axis."""
    if len(tensors) == 1:
        return tensors[0][None]
    shape = [max(sizes) for sizes in zip(*(tensor.shape for tensor in tensors), strict=True)]
    stack = tensors[0].new_zeros(len(tensors), *shape)
    for row, tensor in enumerate(tensors):
        stack[row][tuple(slice(size) for size in tensor.shape)] = tensor
    return stack


def collate(batch: Sequence[Inputs], names: Iterable[str]) -> Inputs:
    """The named inputs of several comments as one padded batch. A mask is false where there is padding."""
    return {name: padded([inputs[name] for inputs in batch]) for name in names}
