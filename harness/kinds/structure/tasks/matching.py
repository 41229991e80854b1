"""Graphs as sets of spans, so that two can be compared whatever propositions each has found."""

from collections.abc import Iterator

from harness.api.argument_graphs import ArgumentGraph
from harness.api.spans import Span
from harness.api.tasks import Flip
from harness.kinds.structure.trees import is_attack
from harness.parsing.boundaries import stripped


def spans_of(graph: ArgumentGraph) -> list[Span]:
    """White space at a span's ends does not count."""
    spans = [(span.start, span.end) for span in graph.propositions]
    return [[*stripped(graph.text, [span]), span][0] for span in spans]


def types_by_span(graph: ArgumentGraph) -> dict[Span, str | None]:
    return {span: own.type for span, own in zip(spans_of(graph), graph.propositions, strict=True)}


def links_by_spans(graph: ArgumentGraph) -> dict[tuple[Span, Span], str | None]:
    spans = spans_of(graph)
    return {(spans[link.source], spans[link.target]): link.type for link in graph.links}


def flips(gold: ArgumentGraph, first: ArgumentGraph, second: ArgumentGraph) -> Iterator[Flip]:
    actual, one, other = map(links_by_spans, (gold, first, second))
    for ends in sorted(one.keys() ^ other.keys()):
        verb = (
            "does not support" if ends not in actual else "attacks" if is_attack(actual[ends]) else "supports"
        )
        texts = [(gold.text[start:end], ()) for start, end in ends]
        yield Flip(
            f"Comment {gold.id}: the first {verb} the second.", texts, (ends in one) == (ends in actual)
        )
    predicted = types_by_span(first), types_by_span(second)
    for (start, end), right in types_by_span(gold).items():
        guesses = [types.get((start, end)) for types in predicted]
        if guesses.count(right) == 1:
            wrong = guesses[1 - guesses.index(right)] or "part of another span"
            summary = f"Comment {gold.id}: this is {right}, and not {wrong}."
            yield Flip(summary, [(gold.text[start:end], ())], guesses[0] == right)
