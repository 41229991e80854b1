"""Finding the propositions of raw text."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from harness.api.argument_graphs import ArgumentGraph, Proposition
from harness.api.components import Floats
from harness.api.spans import Span

OUTSIDE, BEGIN, INSIDE = range(3)

MOST_PROPOSITIONS = 400
"""In one text. Memory grows with the square of it."""

# A run of stops is tried from its start alone, or the time would grow with its square.
_SENTENCE_END = re.compile(r"""(?<![.!?\u2026])[.!?\u2026]++["'\u201d\u2019)\]]*+(?=\s)|\n[ \t\r]*\n""")
_ABBREVIATION = re.compile(r"\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Rd|Ave|Blvd|Hwy|Ln|Ft|Mt|Inc|Jr|No|vs)\.$")


def sentences(text: str) -> ArgumentGraph:
    """Each sentence as a proposition."""
    ends = [
        found.end()
        for found in _SENTENCE_END.finditer(text)
        if not _ABBREVIATION.search(text, max(found.end() - 6, 0), found.end())
    ]
    return _graph(text, zip([0, *ends], [*ends, len(text)], strict=True))


def tagged(text: str, offsets: NDArray[np.integer], logits: Floats) -> ArgumentGraph:
    """The propositions that a boundary tagger finds, given its logits of shape (tokens, 3)."""
    spans: list[Span] = []
    is_open = False
    for (start, end), tag in zip(offsets.tolist(), logits.argmax(axis=1), strict=True):
        if not text[start:end].strip():
            continue
        # A word is never split, nor is a character that takes several tokens.
        within = start > 0 and (text[start - 1 : start + 1].isalnum() or (spans and start < spans[-1][1]))
        if not within:
            begins, is_open = tag == BEGIN or not is_open, tag != OUTSIDE
            if is_open and begins and len(spans) < MOST_PROPOSITIONS:
                spans.append((start, end))
        if is_open:
            spans[-1] = (spans[-1][0], end)
    return _graph(text, spans)


def tags_of(graph: ArgumentGraph, offsets: NDArray[np.integer]) -> NDArray[np.int64]:
    """What a boundary tagger is to say of each token."""
    tags = np.full(len(offsets), OUTSIDE)
    for start, end in stripped(graph.text, [(span.start, span.end) for span in graph.propositions]):
        inside = np.flatnonzero((offsets[:, 0] < end) & (offsets[:, 1] > start))
        tags[inside] = INSIDE
        tags[inside[:1]] = BEGIN
    return tags


def stripped(text: str, spans: Iterable[Span]) -> list[Span]:
    """Without the white space at their ends. Those that hold nothing else are dropped."""
    parts = ((start, text[start:end]) for start, end in spans)
    return [(a + len(part) - len(part.lstrip()), a + len(part.rstrip())) for a, part in parts if part.strip()]


def _graph(text: str, spans: Iterable[Span]) -> ArgumentGraph:
    return ArgumentGraph("", text, tuple(Proposition(*span) for span in stripped(text, spans)))
