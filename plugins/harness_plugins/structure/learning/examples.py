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

    @classmethod
    def of(cls, graphs: Sequence[ArgumentGraph]) -> "Labels":
        types = [str(span.type) for graph in graphs for span in graph.propositions]
        links = [(graph.propositions, link) for graph in graphs for link in graph.links]
        pairs = sum(len(graph.propositions) * (len(graph.propositions) - 1) for graph in graphs)
        return cls(
            types=sorted(set(types)),
            type_counts=[types.count(name) for name in sorted(set(types))],
            link_types=sorted({link.type for _, link in links}, key=str) or [None],
            linked_types=sorted(
                {(str(spans[link.source].type), str(spans[link.target].type)) for spans, link in links}
            ),
            transitive=all(map(_is_transitive, graphs)),
            pairs_per_link=pairs / max(len(links), 1),
        )

    @property
    def order(self) -> Order:
        """The strictest rule that suits the corpus."""
        return "transitive" if self.transitive else "acyclic"

    def example(self, graph: ArgumentGraph, inputs: Inputs, device: torch.device) -> Example:
        types = torch.tensor([self.types.index(str(span.type)) for span in graph.propositions])
        links = torch.zeros(len(types), len(types), dtype=torch.long)
        for link in graph.links:
            links[link.source, link.target] = 1 + self.link_types.index(link.type)
        return Example(graph, inputs, types.to(device), links.to(device))


def _is_transitive(graph: ArgumentGraph) -> bool:
    links = np.zeros((len(graph.propositions),) * 2, dtype=bool)
    for link in graph.links:
        links[link.source, link.target] = True
    return bool(((closure(links) == links) | np.eye(len(links), dtype=bool)).all())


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
