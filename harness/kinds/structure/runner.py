"""Structure predictors: an encoder, a head that scores types and links, and the decoder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from harness.api.argument_graphs import ArgumentGraph
from harness.api.components import Tokens
from harness.bundles.runner import Runner, as_texts
from harness.parsing import (
    Potentials,
    Rules,
    Surface,
    check_graph,
    decode,
    labelled_graph,
    sentences,
    tagged,
    token_ranges,
)
from harness.runtime.batching import text_chunks
from harness.runtime.text import encode_texts


class Parser(Runner):
    kind = "structure"

    def fit(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None:
        """A bundle is used as it is."""

    def predict(self, graphs: Iterable[ArgumentGraph]) -> list[ArgumentGraph]:
        """Add types and links to graphs that have text and spans."""
        given = [graph.unlabelled() for graph in graphs]
        by_text: dict[str, list[int]] = {}
        for index, graph in enumerate(given):
            check_graph(graph, labelled=False)
            if graph.propositions:
                by_text.setdefault(graph.text, []).append(index)
        for text, states in self._encoded(by_text):
            for index in by_text[text]:
                given[index] = self._parse(given[index], states)
        return given

    def parse(self, texts: Iterable[str]) -> list[ArgumentGraph]:
        """From raw text, in one pass of the encoder. Without a boundary tagger, sentences are the spans."""
        given, parsed = as_texts(texts), {}
        for text, states in self._encoded(given):
            if tagger := self.graphs.get("boundaries"):
                tokens = states["tokens"]
                (logits,) = tagger.run({"tokens": tokens.vectors[None]}, ["logits"])
                graph = tagged(text, tokens.offsets, logits[0])
            else:
                graph = sentences(text)
            parsed[text] = self._parse(graph, states) if graph.propositions else graph
        return [parsed[text] for text in given]

    def _encoded(self, texts: Iterable[str]) -> Iterator[tuple[str, Mapping[str, Tokens]]]:
        encoder = self.graphs["encoder"]
        for chunk in text_chunks(texts):
            yield from zip(chunk, encode_texts(encoder, chunk, encoder.outputs), strict=True)

    def _parse(self, graph: ArgumentGraph, states: Mapping[str, Tokens]) -> ArgumentGraph:
        head, settings = self.graphs["head"], self._settings
        surface = Surface.of(graph, frozenset(settings["stop_words"]))
        inputs = {
            **{name: tokens.vectors[None] for name, tokens in states.items()},
            "ranges": token_ranges(graph, next(iter(states.values())).offsets),
            "surface": surface.propositions(),
            "pair_surface": surface.pairs(),
        }
        scores = head.run_bound(inputs, to_host=head.outputs)
        potentials = Potentials(scores["types"], scores["links"] - settings["threshold"])
        labelling = decode(potentials, Rules(settings["order"]))
        return labelled_graph(
            graph, labelling, settings["types"], settings["link_types"], scores.get("labels")
        )
