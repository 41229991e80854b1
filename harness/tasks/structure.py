"""Argument structure with the spans given: a type for each proposition, and the support links."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from operator import index

from harness.components import StructurePredictor
from harness.errors import HarnessError, UsageError
from harness.graphs import ArgumentGraph, GraphCorpus, Link, Proposition, fingerprint, hold_out
from harness.results.predictions import Row
from harness.results.schema import Published, Scores
from harness.tasks.base import Predictions, TaskInfo, TrainingData
from harness.tasks.graph_metrics import score_graphs


class StructureTask:
    def __init__(self, name: str, corpus: GraphCorpus, published: Sequence[Published] = ()) -> None:
        self.info = TaskInfo(
            name=name,
            kind="structure",
            metrics=("average_f1", "link_f1", "common_type_f1", "type_f1"),
            fingerprint=fingerprint(corpus.train, corpus.dev, corpus.test),
            published=published,
        )
        self._corpus = corpus

    def training_data(self) -> TrainingData:
        train, dev = self._corpus.train, self._corpus.dev
        return TrainingData(train, dev, fingerprint(train, dev))

    def predict(self, build: Callable[[], StructurePredictor], split: str) -> Predictions:
        predictor = build()
        # What is scored never chooses an epoch or a threshold, so a dev run holds out its own dev data.
        train, dev = (
            (self._corpus.train, self._corpus.dev) if split == "test" else hold_out(self._corpus.train)
        )
        predictor.fit(train, dev)
        gold = self._gold(split)
        predicted = predictor.predict([graph.unlabelled() for graph in gold])
        if len(predicted) != len(gold):
            raise HarnessError(f"It gave {len(predicted)} graphs for {len(gold)} comments.")
        checked = [self._checked(ours, given) for ours, given in zip(predicted, gold, strict=True)]
        return Predictions(
            [_row(graph, split) for graph in checked],
            tuned=[tuned] if (tuned := getattr(predictor, "tuned", None)) else [],
            supervised=True,
            shortened=getattr(predictor, "shortened", None),
            notes=getattr(predictor, "notes", {}),
        )

    def score(self, rows: Sequence[Row], split: str) -> Scores:
        gold, chosen = self._gold(split), [row for row in rows if row.get("split") == split]
        try:
            saved = {row["id"]: _graph(row) for row in chosen}
            predicted = [self._checked(saved[graph.id], graph) for graph in gold]
        except (KeyError, TypeError):
            predicted = []
        except HarnessError as error:
            raise UsageError(str(error)) from error
        if not len(predicted) == len(chosen) == len(gold):
            raise UsageError(
                f"Each of the {len(gold)} {split} comments needs one row of propositions and links."
            )
        return score_graphs(predicted, gold, self._corpus.types, self._corpus.rare_types)

    def _gold(self, split: str) -> Sequence[ArgumentGraph]:
        return self._corpus.test if split == "test" else self._corpus.dev

    def _checked(self, ours: ArgumentGraph, gold: ArgumentGraph) -> ArgumentGraph:
        fault = f"The prediction for comment {gold.id}"
        if ours.unlabelled().propositions != gold.unlabelled().propositions:
            raise HarnessError(f"{fault} has other spans than those given.")
        if stray := [each.type for each in ours.propositions if each.type not in self._corpus.types]:
            raise HarnessError(
                f"{fault} has the type {stray[0]!r}, not one of {', '.join(self._corpus.types)}."
            )
        links = {}
        for link in ours.links:
            ends = index(link.source), index(link.target)
            if min(ends) < 0 or max(ends) >= len(gold.propositions) or link.source == link.target:
                raise HarnessError(
                    f"{fault} links {ends[0]} to {ends[1]}, of {len(gold.propositions)} spans."
                )
            links[ends] = Link(*ends, link.type)
        typed = zip(gold.propositions, ours.propositions, strict=True)
        propositions = tuple(replace(given, type=own.type) for given, own in typed)
        return replace(gold, propositions=propositions, links=tuple(links.values()))


def _row(graph: ArgumentGraph, split: str) -> Row:
    fields = asdict(graph)
    return {"split": split, **{name: fields[name] for name in ("id", "propositions", "links")}}


def _graph(row: Row) -> ArgumentGraph:
    propositions = tuple(
        Proposition(each["start"], each["end"], each["type"]) for each in row["propositions"]
    )
    links = tuple(Link(each["source"], each["target"], each["type"]) for each in row["links"])
    return ArgumentGraph(row["id"], "", propositions, links)
