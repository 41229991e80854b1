"""Predicted graphs as rows of a file, and what makes one fit to be scored."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import index

from harness.api.argument_graphs import ArgumentGraph, Link, Proposition
from harness.api.errors import HarnessError, UsageError
from harness.api.examples import Row
from harness.tables.predictions import by_id, listed


def row_of(graph: ArgumentGraph, split: str) -> Row:
    return {
        "split": split,
        "id": graph.id,
        "propositions": [{"start": p.start, "end": p.end, "type": p.type} for p in graph.propositions],
        "links": [{"source": link.source, "target": link.target, "type": link.type} for link in graph.links],
    }


def graph_of(row: Row) -> ArgumentGraph:
    propositions = tuple(Proposition(p["start"], p["end"], p.get("type")) for p in row["propositions"])
    links = tuple(Link(link["source"], link["target"], link.get("type")) for link in row["links"])
    return ArgumentGraph(row["id"], "", propositions, links)


def outside_rows(given: Sequence[Row], ids: Sequence[str], link_types: Collection[str]) -> list[Row]:
    """The row for each id, of predictions made elsewhere."""
    rows: list[Row] = [
        {"id": id_, **{name: listed(row, name) for name in ("propositions", "links")}}
        for id_, row in zip(ids, by_id(given, ids), strict=True)
    ]
    for id_, link in ((row["id"], link) for row in rows for link in row["links"]):
        if not (isinstance(link, dict) and all(type(link.get(end)) is int for end in ("source", "target"))):
            raise UsageError(f"The id {id_} has a link without whole numbers as its source and target.")
        if link.get("type") not in (None, *link_types):
            allowed = " or ".join(["none", *sorted(link_types)])
            raise UsageError(f"The id {id_} has the link type {link['type']!r:.60}. Give {allowed}.")
    return rows


def checked(
    prediction: ArgumentGraph, gold: ArgumentGraph, types: Sequence[str] | None, *, own_spans: bool
) -> ArgumentGraph:
    """On the gold graph's text, with each link once. Without `types`, any type will do."""
    fault = f"The prediction for comment {gold.id}"
    if not own_spans and prediction.unlabelled().propositions != gold.unlabelled().propositions:
        raise HarnessError(f"{fault} has other spans than those given.")
    spans = tuple(Proposition(index(p.start), index(p.end), p.type) for p in prediction.propositions)
    for span in spans:
        if own_spans and not 0 <= span.start < span.end <= len(gold.text):
            raise HarnessError(f"{fault} has the span ({span.start}, {span.end}), empty or outside its text.")
        if types and span.type not in types:
            raise HarnessError(f"{fault} has the type {span.type!r}, not one of {', '.join(types)}.")
    links = {}
    for link in prediction.links:
        ends = index(link.source), index(link.target)
        if min(ends) < 0 or max(ends) >= len(spans) or link.source == link.target:
            raise HarnessError(f"{fault} links {ends[0]} to {ends[1]}, of {len(spans)} spans.")
        links[ends] = Link(*ends, link.type)
    return replace(gold, propositions=spans, links=tuple(links.values()))
