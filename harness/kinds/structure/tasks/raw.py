"""Argument structure from raw text. A proposition or a link is right only if its offsets are."""

from collections.abc import Hashable, Sequence, Set

import numpy as np

from harness.api.argument_graphs import ArgumentGraph
from harness.api.components import Floats
from harness.api.examples import Row
from harness.api.scores import Evidence, Scores
from harness.kinds.structure.comments import Comment, cleaned_graph
from harness.kinds.structure.corpora.corpus import GraphCorpus
from harness.kinds.structure.tasks.given import StructureTask
from harness.kinds.structure.tasks.matching import links_by_spans, spans_of
from harness.kinds.structure.wrapper import Graphs, PredictorWrapper
from harness.statistics.metrics import f1_of_counts
from harness.statistics.resampling import intervals
from harness.texts.cleaning import CleanedText

_METRICS = ("link_f1", "component_f1", "span_f1", "labelled_link_f1")


class RawTask(StructureTask):
    metrics, own_spans = _METRICS[:3], True

    def __init__(self, name: str, corpus: GraphCorpus) -> None:
        # As `harness parse` does. In CDCP, two spaces in a row would also give a boundary away.
        super().__init__(name, corpus, cleans=True)

    def inputs(self, split: str) -> list[Row]:
        return [{"id": graph.id, "text": graph.text} for graph in self.tested(split)]

    def score(self, rows: Sequence[Row], split: str) -> Scores:
        evidence = self.evidence(rows, split)
        sums = evidence.units.sum(axis=0)
        metrics = {name: float(value) for name, value in _measure(sums).items()}
        for name, (hits, predicted, actual) in zip(_METRICS[:3], sums.reshape(-1, 3).tolist(), strict=False):
            metrics[name.replace("f1", "precision")] = 100 * hits / max(predicted, 1)
            metrics[name.replace("f1", "recall")] = 100 * hits / max(actual, 1)
        if not any(link.type for graph in self._saved(rows, split) for link in graph.links):
            del metrics["labelled_link_f1"]
        return Scores(metrics=metrics, interval=intervals([evidence]).get("link_f1"))

    def evidence(self, rows: Sequence[Row], split: str) -> Evidence:
        both = zip(self._saved(rows, split), self.tested(split), strict=True)
        return Evidence(np.array([_counts(*graphs) for graphs in both], dtype=float), _measure)

    def _learn_and_predict(
        self, predictor: PredictorWrapper, train: Graphs, dev: Graphs, gold: Graphs
    ) -> Graphs:
        predictor.fit_raw(train, dev)
        comments = [Comment(CleanedText(graph.text)) for graph in gold]
        predicted = predictor.predict_raw([comment.text for comment in comments])
        on_clean = self._all_checked(predicted, [*map(cleaned_graph, gold)])
        return [comment.restored(graph) for comment, graph in zip(comments, on_clean, strict=True)]


def _counts(predicted: ArgumentGraph, gold: ArgumentGraph) -> list[int]:
    """Hits, predicted and actual, for each metric."""

    def items(graph: ArgumentGraph) -> list[Set[Hashable]]:
        links, spans = links_by_spans(graph), spans_of(graph)
        components = {*zip(spans, (span.type for span in graph.propositions), strict=True)}
        return [links.keys(), components, set(spans), links.items()]

    return [
        n for a, b in zip(items(predicted), items(gold), strict=True) for n in (len(a & b), len(a), len(b))
    ]


def _measure(sums: Floats) -> dict[str, Floats]:
    scores = f1_of_counts(*np.moveaxis(sums.reshape(*sums.shape[:-1], -1, 3), -1, 0))
    return dict(zip(_METRICS, np.moveaxis(scores, -1, 0), strict=True))
