"""Splitting an annotated document that has more spans than a parser takes."""

import logging
from dataclasses import replace
from itertools import accumulate

from harness.api.argument_graphs import ArgumentGraph, Link
from harness.parsing.boundaries import MOST_PROPOSITIONS

log = logging.getLogger(__name__)


def split_graph(graph: ArgumentGraph, most: int = MOST_PROPOSITIONS) -> list[ArgumentGraph]:
    """Cuts at the line breaks that the fewest links cross. Gives nothing if a paragraph is too long."""
    count = len(graph.propositions)
    if count <= most:
        return [graph]
    breaks, crossing = _line_breaks(graph), _crossing_links(graph)
    pieces: list[ArgumentGraph] = []
    first = start = 0
    while first < count:
        cuts = [index for index in range(first + 1, first + most + 1) if index in breaks]
        if not cuts:
            log.warning("The document %s is left out: it has a paragraph of over %d spans.", graph.id, most)
            return []
        # Late cuts come first, so that the pieces are not tiny.
        last = min(cuts, key=lambda index: (index < min(first + most // 2, count), crossing[index], -index))
        pieces.append(_piece(graph, len(pieces) + 1, range(first, last), start, breaks[last]))
        first, start = last, breaks[last]
    log.warning(
        "The document %s has over %d spans, so it is split into %d at line breaks. Links lost: %d.",
        graph.id,
        most,
        len(pieces),
        len(graph.links) - sum(len(piece.links) for piece in pieces),
    )
    return pieces


def _line_breaks(graph: ArgumentGraph) -> dict[int, int]:
    """For each span that opens a paragraph, that paragraph's offset. The text's end counts as one."""
    spans, found = graph.propositions, {len(graph.propositions): len(graph.text)}
    for index, end in enumerate(accumulate((span.end for span in spans[:-1]), max), 1):
        if offset := max(graph.text.rfind(mark, end - 1, spans[index].start) for mark in "\r\n") + 1:
            found[index] = offset
    return found


def _crossing_links(graph: ArgumentGraph) -> list[int]:
    """How many a cut before each span would lose."""
    changes = [0] * (len(graph.propositions) + 1)
    for link in graph.links:
        changes[min(link.source, link.target) + 1] += 1
        changes[max(link.source, link.target) + 1] -= 1
    return list(accumulate(changes))


def _piece(graph: ArgumentGraph, number: int, indices: range, start: int, end: int) -> ArgumentGraph:
    spans = graph.propositions[indices.start : indices.stop]
    return ArgumentGraph(
        f"{graph.id}#{number}",
        graph.text[start:end],
        tuple(replace(span, start=span.start - start, end=span.end - start) for span in spans),
        tuple(
            Link(link.source - indices.start, link.target - indices.start, link.type)
            for link in graph.links
            if link.source in indices and link.target in indices
        ),
    )
