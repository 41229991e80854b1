"""Argument structure with the spans given: a type for each proposition, and the support links."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from operator import index

from harness.api.argument_graphs import ArgumentGraph, Link, Proposition
from harness.api.components import StructurePredictor
from harness.api.errors import HarnessError, UsageError
from harness.api.examples import Row, hold_out
from harness.api.scores import Evidence, Scores
from harness.api.tasks import Flip, Predictions, TaskInfo, TrainingData, remarks
from harness.kinds.structure.comments import cleaned_graph, with_spans_of
from harness.kinds.structure.corpus import GraphCorpus, fingerprint
from harness.kinds.structure.metrics import graph_evidence, score_graphs
from harness.tables.predictions import by_id, listed


class StructureTask:
    def __init__(self, name: str, corpus: GraphCorpus, *, cleans: bool = False) -> None:
        """With `cleans`, systems see clean texts. Predictions still have the corpus's own offsets."""
        self.info = TaskInfo(
            name=name,
            kind="structure",
            metrics=("average_f1", "link_f1", "common_type_f1", "type_f1"),
            fingerprint=fingerprint(corpus.train, corpus.dev, corpus.test),
        )
        self._corpus, self._cleans = corpus, cleans

    def training_data(self) -> TrainingData:
        train, dev = self._corpus.train, self._corpus.dev
        return TrainingData(self._shown(train), self._shown(dev), fingerprint(train, dev))

    def predict(self, build: Callable[[], StructurePredictor], split: str) -> Predictions:
        predictor = build()
        # What is scored never chooses an epoch or a threshold, so a dev run holds out its own dev data.
        train, dev = (
            (self._corpus.train, self._corpus.dev) if split == "test" else hold_out(self._corpus.train)
        )
        predictor.fit(self._shown(train), self._shown(dev))
        gold = self._shown(self.tested(split))
        predicted = predictor.predict([graph.unlabelled() for graph in gold])
        if len(predicted) != len(gold):
            raise HarnessError(f"It gave {len(predicted)} graphs for {len(gold)} comments.")
        checked = [
            self._checked(prediction, given) for prediction, given in zip(predicted, gold, strict=True)
        ]
        return Predictions(
            [_row(graph, split) for graph in map(with_spans_of, self.tested(split), checked)],
            tuned=[tuned] if (tuned := getattr(predictor, "tuned", None)) else [],
            supervised=True,
            **remarks(predictor),
        )

    def inputs(self, split: str) -> list[Row]:
        return [
            {
                "id": g.id,
                "text": g.text,
                "propositions": [{"start": p.start, "end": p.end} for p in g.propositions],
            }
            for g in self.tested(split)
        ]

    def rows_from(self, given: Sequence[Row], split: str) -> list[Row]:
        ids = [graph.id for graph in self.tested(split)]
        rows = [
            {"split": split, "id": id_, **{name: listed(row, name) for name in ("propositions", "links")}}
            for id_, row in zip(ids, by_id(given, ids), strict=True)
        ]
        corpus = self._corpus
        known = {link.type for graph in (*corpus.train, *corpus.test) for link in graph.links} - {None}
        for row in rows:
            _check_links(row, sorted(map(str, known)))
        return [_row(graph, split) for graph in self._saved(rows, split)]

    def beside_gold(self, rows: Sequence[Row]) -> list[tuple[ArgumentGraph, ArgumentGraph]]:
        """Each test comment's gold graph and predicted graph."""
        return list(zip(self.tested("test"), self._saved(rows, "test"), strict=True))

    def score(self, rows: Sequence[Row], split: str) -> Scores:
        corpus = self._corpus
        return score_graphs(self._saved(rows, split), self.tested(split), corpus.types, corpus.rare_types)

    def evidence(self, rows: Sequence[Row], split: str) -> Evidence:
        corpus = self._corpus
        return graph_evidence(self._saved(rows, split), self.tested(split), corpus.types, corpus.rare_types)

    def flips(self, first: Sequence[Row], second: Sequence[Row]) -> list[Flip]:
        graphs = zip(
            self.tested("test"), self._saved(first, "test"), self._saved(second, "test"), strict=True
        )
        return [flip for versions in graphs for flip in _flips(*versions)]

    def _shown(self, graphs: Sequence[ArgumentGraph]) -> Sequence[ArgumentGraph]:
        return [*map(cleaned_graph, graphs)] if self._cleans else graphs

    def _saved(self, rows: Sequence[Row], split: str) -> list[ArgumentGraph]:
        gold, chosen = self.tested(split), [row for row in rows if row.get("split") == split]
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
        return predicted

    def tested(self, split: str) -> Sequence[ArgumentGraph]:
        return self._corpus.test if split == "test" else self._corpus.dev

    def _checked(self, prediction: ArgumentGraph, gold: ArgumentGraph) -> ArgumentGraph:
        fault = f"The prediction for comment {gold.id}"
        if prediction.unlabelled().propositions != gold.unlabelled().propositions:
            raise HarnessError(f"{fault} has other spans than those given.")
        if stray := [span.type for span in prediction.propositions if span.type not in self._corpus.types]:
            raise HarnessError(
                f"{fault} has the type {stray[0]!r}, not one of {', '.join(self._corpus.types)}."
            )
        links = {}
        for link in prediction.links:
            ends = index(link.source), index(link.target)
            if min(ends) < 0 or max(ends) >= len(gold.propositions) or link.source == link.target:
                raise HarnessError(
                    f"{fault} links {ends[0]} to {ends[1]}, of {len(gold.propositions)} spans."
                )
            links[ends] = Link(*ends, link.type)
        typed = zip(gold.propositions, prediction.propositions, strict=True)
        propositions = tuple(replace(given, type=own.type) for given, own in typed)
        return replace(gold, propositions=propositions, links=tuple(links.values()))


def _flips(gold: ArgumentGraph, first: ArgumentGraph, second: ArgumentGraph) -> Iterator[Flip]:
    texts = [(gold.text[span.start : span.end].strip(), ()) for span in gold.propositions]
    actual, one, other = ({(link.source, link.target) for link in g.links} for g in (gold, first, second))
    for ends in sorted(one ^ other):
        verb = "supports" if ends in actual else "does not support"
        summary = f"Comment {gold.id}: the first {verb} the second."
        yield Flip(summary, [texts[end] for end in ends], (ends in one) == (ends in actual))
    for text, *versions in zip(
        texts, gold.propositions, first.propositions, second.propositions, strict=True
    ):
        right, first_type, second_type = (span.type for span in versions)
        if first_type != second_type and right in (first_type, second_type):
            wrong = second_type if first_type == right else first_type
            yield Flip(f"Comment {gold.id}: this is {right}, and not {wrong}.", [text], first_type == right)


def _check_links(row: Row, types: Sequence[str]) -> None:
    for link in row["links"]:
        if not (isinstance(link, dict) and all(type(link.get(end)) is int for end in ("source", "target"))):
            raise UsageError(f"The id {row['id']} has a link without whole numbers as its source and target.")
        if link.get("type") not in (None, *types):
            allowed = " or ".join(["none", *types])
            raise UsageError(f"The id {row['id']} has the link type {link['type']!r:.60}. Give {allowed}.")


def _row(graph: ArgumentGraph, split: str) -> Row:
    fields = asdict(graph)
    return {"split": split, **{name: fields[name] for name in ("id", "propositions", "links")}}


def _graph(row: Row) -> ArgumentGraph:
    propositions = tuple(
        Proposition(span["start"], span["end"], span["type"]) for span in row["propositions"]
    )
    links = tuple(Link(link["source"], link["target"], link.get("type")) for link in row["links"])
    return ArgumentGraph(row["id"], "", propositions, links)
