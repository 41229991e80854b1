"""A comment to parse, checked against the limits, with any spans that the user gave."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import index
from typing import Any

from harness.api.argument_graphs import ArgumentGraph, Proposition
from harness.api.errors import UsageError
from harness.api.spans import Span
from harness.parsing.boundaries import MOST_PROPOSITIONS, sentences, stripped
from harness.texts.cleaning import CleanedText


@dataclass(frozen=True)
class Comment:
    cleaned: CleanedText
    given: ArgumentGraph | None = None
    """With the user's own spans, on the text as it was given."""

    @property
    def text(self) -> str:
        return self.cleaned.text

    def restored(self, graph: ArgumentGraph) -> ArgumentGraph:
        """A graph of the clean text, moved onto the text as it was given."""
        if self.given:
            return with_spans_of(self.given, graph)
        spans = [self.cleaned.to_given(span.start, span.end) for span in graph.propositions]
        return _moved(graph, self.cleaned.given, spans)


def cleaned_graph(graph: ArgumentGraph) -> ArgumentGraph:
    """On the clean text. A span that held only markup or spaces gets the nearest character."""
    if not (text := (cleaned := CleanedText(graph.text)).text):
        return graph
    spans = []
    for span in graph.propositions:
        start, end = cleaned.to_clean(span.start, span.end)
        nearest = min(start, len(text) - 1)
        spans += stripped(text, [(start, end)]) or [(nearest, nearest + 1)]
    return _moved(graph, text, spans)


def with_spans_of(given: ArgumentGraph, graph: ArgumentGraph) -> ArgumentGraph:
    """The way back from `cleaned_graph(given)`, for the types and links that were found on it."""
    return _moved(graph, given.text, [(span.start, span.end) for span in given.propositions])


def _moved(graph: ArgumentGraph, text: str, spans: Sequence[Span]) -> ArgumentGraph:
    moved = (replace(old, start=a, end=b) for (a, b), old in zip(spans, graph.propositions, strict=True))
    return replace(graph, text=text, propositions=tuple(moved))


def checked_comment(text: str, spans: Any, place: str) -> Comment:
    """`spans` is a list of `[start, end]` or of objects with those fields, or that list as JSON."""
    is_blank = not spans.strip() if isinstance(spans, str) else spans is None
    given = None if is_blank else ArgumentGraph("", text, _propositions(text, spans, place))
    comment = Comment(CleanedText(text), given)
    if (count := len((given or sentences(comment.text)).propositions)) > MOST_PROPOSITIONS:
        raise UsageError(
            f"{place} has {count:,} {'spans' if given else 'sentences'}, and the limit is "
            f"{MOST_PROPOSITIONS}. Split it."
        )
    return comment


def _propositions(text: str, spans: Any, place: str) -> tuple[Proposition, ...]:
    try:
        listed = json.loads(spans) if isinstance(spans, str) else spans
        pairs = [(span["start"], span["end"]) if isinstance(span, dict) else span for span in listed]
        found = tuple(Proposition(index(start), index(end)) for start, end in pairs)
    except (KeyError, TypeError, ValueError, RecursionError):
        raise UsageError(f"{place}: spans must be a list such as [[0, 20], [21, 58]].") from None
    for span, given in zip(found, listed, strict=True):
        if not 0 <= span.start < span.end <= len(text):
            raise UsageError(
                f"{place}: the span ({span.start}, {span.end}) is empty, "
                f"or outside the text's {len(text)} characters."
            )
        if isinstance(given, dict) and given.get("text") not in (None, text[span.start : span.end]):
            raise UsageError(
                f"{place}: the span ({span.start}, {span.end}) does not hold the text it quotes."
            )
    return found
