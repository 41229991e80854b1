"""Structure predictors: an encoder, a head that scores types and links, and the decoder."""

from collections.abc import Iterable, Mapping, Sequence

from harness.bundles.runners.base import Runner
from harness.components import Tokens
from harness.graphs import ArgumentGraph
from harness.parsing import Potentials, Rules, Surface, check_graph, decode, labelled_graph, token_ranges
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
        encoder = self.graphs["encoder"]
        for chunk in text_chunks(by_text):
            for text, states in zip(chunk, encode_texts(encoder, chunk, encoder.outputs), strict=True):
                for index in by_text[text]:
                    given[index] = self._parse(given[index], states)
        return given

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
