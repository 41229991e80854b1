"""A corpus's labels and rules, by which a network's scores become a graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.api.argument_graphs import ArgumentGraph
from harness.api.components import Floats
from harness.parsing.comments import decode, labelled_graph
from harness.parsing.problem import Labelling, Potentials, Rules

_UNLIKELY = 1e-4


@dataclass(frozen=True, kw_only=True)
class Scheme:
    types: Sequence[str]
    link_types: Sequence[str | None]
    rules: Rules
    threshold: float
    """What a link's score must exceed."""
    has_probabilities: bool = True
    """If not, the scores are margins."""
    link_type_by_ends: Sequence[Sequence[int]] | None = None
    """(T, T), for trees whose links' types follow from those of their ends. -1 if no link joins the two."""

    def graph(
        self,
        given: ArgumentGraph,
        scores: Mapping[str, Floats],
        search: Callable[[Potentials, Rules], Labelling] = decode,
    ) -> ArgumentGraph:
        """`scores` has the tables of `Potentials` by name, and perhaps the links' `labels`."""
        labels = scores.get("labels")
        if self.rules.order == "tree" and self.has_probabilities:
            found = search(self._log_probabilities(scores), self.rules)
            if labels is not None and self.link_type_by_ends:
                implied = np.array(self.link_type_by_ends)[found.types][:, found.types]
                labels = labels + (implied[..., None] == np.arange(len(self.link_types)))
        else:
            factors = {name: table for name, table in scores.items() if name != "labels"}
            found = search(Potentials(**factors | {"links": scores["links"] - self.threshold}), self.rules)
        graph = labelled_graph(given, found, self.types, self.link_types, labels)
        return _with_probabilities(graph, found, scores) if self.has_probabilities else graph

    def _log_probabilities(self, scores: Mapping[str, Floats]) -> Potentials:
        """The best tree is the likeliest one, with its types and labels."""
        logs = {name: np.log(table.clip(min=_UNLIKELY)) for name, table in scores.items()}
        odds = logs["links"] - np.log((1 - scores["links"]).clip(min=_UNLIKELY))
        if "labels" not in logs or not self.link_type_by_ends:
            return Potentials(logs["types"], odds)
        table = np.array(self.link_type_by_ends)
        joined = np.where(table < 0, np.log(_UNLIKELY), logs["labels"][:, :, table])
        return Potentials(logs["types"], odds, link_types=joined)


def _with_probabilities(
    graph: ArgumentGraph, found: Labelling, scores: Mapping[str, Floats]
) -> ArgumentGraph:
    typed = zip(graph.propositions, scores["types"], found.types, strict=True)
    propositions = [replace(span, probability=round(float(row[own]), 3)) for span, row, own in typed]
    links = [
        replace(link, probability=round(float(scores["links"][link.source, link.target]), 3))
        for link in graph.links
    ]
    return replace(graph, propositions=tuple(propositions), links=tuple(links))
