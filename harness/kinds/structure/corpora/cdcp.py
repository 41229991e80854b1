"""The Cornell eRulemaking Corpus, and the preprocessing of Niculae, Park and Cardie (2017)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, StrictInt

from harness.api.argument_graphs import ArgumentGraph, Link, Proposition
from harness.api.errors import HarnessError, UsageError
from harness.api.examples import hold_out
from harness.kinds.structure.corpora.corpus import GraphCorpus
from harness.storage.decoding import read_json, read_text
from harness.storage.downloads import Source

TYPES = ("policy", "value", "testimony", "reference", "fact")
"""A merged proposition takes the first of these that any of its parts has."""

_OFFICIAL_COUNTS = {"train": (581, 3906), "test": (150, 1026)}
_SUFFIX = ".ann.json"


class Support(NamedTuple):
    """The propositions from `first` to `last` together support `target`."""

    first: int
    last: int
    target: int
    type: str

    def covers(self, index: int) -> bool:
        return self.first <= index <= self.last


@dataclass(frozen=True)
class AnnotatedComment:
    id: str
    text: str
    propositions: tuple[Proposition, ...]
    supports: tuple[Support, ...]

    def mergeable_supports(self) -> list[Support]:
        """All but those with a source of several propositions that another support reaches into."""
        return [
            support
            for support in self.supports
            if not any(_splits(other, support) for other in self.supports)
        ]

    def merged(self) -> ArgumentGraph:
        """The benchmark's graph, in which each source is one proposition."""
        supports = self.mergeable_supports()
        groups: list[list[Proposition]] = []
        place = []
        for index, proposition in enumerate(self.propositions):
            if not any(support.first < index <= support.last for support in supports):
                groups.append([])
            groups[-1].append(proposition)
            place.append(len(groups) - 1)
        propositions = tuple(
            Proposition(group[0].start, group[-1].end, min((str(p.type) for p in group), key=TYPES.index))
            for group in groups
        )
        links = [Link(place[support.first], place[support.target], support.type) for support in supports]
        return ArgumentGraph(self.id, self.text, propositions, _closed(links))

    def unmerged(self) -> ArgumentGraph:
        """The annotated graph, with the links that it implies."""
        return replace(graph := self.annotated(), links=_closed(graph.links))

    def annotated(self) -> ArgumentGraph:
        """The graph over the annotated spans, with a link from each part of a source."""
        links = {(i, s.target): s.type for s in self.supports for i in range(s.first, s.last + 1)}
        in_order = tuple(Link(*ends, links[ends]) for ends in sorted(links))
        return ArgumentGraph(self.id, self.text, self.propositions, in_order)


def _splits(other: Support, support: Support) -> bool:
    if support.first == support.last or other[:2] == support[:2]:
        return False
    overlaps = support.covers(other.first) or support.covers(other.last)
    contains = other.covers(support.first) and other.covers(support.last)
    return (overlaps and not contains) or support.covers(other.target)


def _closed(links: Sequence[Link]) -> tuple[Link, ...]:
    """The transitive closure. A link is evidence only if it was annotated so."""
    pairs = {(link.source, link.target) for link in links}
    while implied := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs |= implied
    evidence = {(link.source, link.target) for link in links if link.type == "evidence"}
    return tuple(
        Link(a, b, "evidence" if (a, b) in evidence else "reason") for a, b in sorted(pairs) if a != b
    )


def read_cdcp(folder: Path, *, merged: bool = True, closed: bool = True) -> GraphCorpus:
    unmerged = AnnotatedComment.unmerged if closed else AnnotatedComment.annotated
    graph = AnnotatedComment.merged if merged else unmerged
    training, test = (
        [graph(comment) for comment in read_comments(folder / part)] for part in ("train", "test")
    )
    if len(training) < 3:
        raise UsageError(f"{folder / 'train'} has too few comments to hold some out.")
    own_ids = folder / "validation-ids.txt"
    ids_file = own_ids if own_ids.is_file() else Path(__file__).with_name("cdcp-validation-ids.txt")
    ids, present = set(read_text(ids_file).split()), {graph.id for graph in training}
    if ids & present and len(present - ids) > 1:
        train, dev = [g for g in training if g.id not in ids], [g for g in training if g.id in ids]
    else:
        train, dev = hold_out(training)
    return GraphCorpus(train, dev, test, TYPES, rare_types=("reference",))


def read_comments(folder: Path) -> list[AnnotatedComment]:
    files = [path.name for path in folder.glob("[!.]*")]
    ids = {
        name.removesuffix(suffix) for name in files for suffix in (".txt", _SUFFIX) if name.endswith(suffix)
    }
    if not ids:
        raise UsageError(f"{folder} holds no comments. Each is a pair of files, ID.txt and ID{_SUFFIX}.")
    return [_read_comment(id_, folder / f"{id_}.txt", folder / f"{id_}{_SUFFIX}") for id_ in sorted(ids)]


_Supports = list[tuple[tuple[StrictInt, StrictInt], StrictInt]] | None


class _Annotation(BaseModel):
    prop_labels: list[Literal["policy", "value", "testimony", "reference", "fact"]]
    prop_offsets: list[tuple[StrictInt, StrictInt]]
    reasons: _Supports
    evidences: _Supports


def _read_comment(id_: str, text_file: Path, path: Path) -> AnnotatedComment:
    # Offsets count every character, so the line ends stay as they are.
    text, found = read_text(text_file, keep_line_ends=True), read_json(path, _Annotation)
    if len(found.prop_labels) != (count := len(found.prop_offsets)):
        raise UsageError(f"{path} is damaged: it has {len(found.prop_labels)} labels for {count} spans.")
    previous_end = 0
    for start, end in found.prop_offsets:
        if not previous_end <= start < end <= len(text):
            raise UsageError(
                f"{path} is damaged: the span ({start}, {end}) is empty, out of order, "
                f"or outside the {len(text)} characters of {text_file.name}."
            )
        previous_end = end
    supports = [
        Support(first, last, target, kind)
        for kind, annotated in (("reason", found.reasons), ("evidence", found.evidences))
        for (first, last), target in annotated or []
    ]
    for support in supports:
        if not (0 <= support.first <= support.last < count and 0 <= support.target < count) or support.covers(
            support.target
        ):
            raise UsageError(
                f"{path} is damaged: the link from {support.first}..{support.last} to {support.target} "
                f"does not join two of its {count} propositions."
            )
    spans = zip(found.prop_offsets, found.prop_labels, strict=True)
    return AnnotatedComment(
        id_, text, tuple(Proposition(*span, label) for span, label in spans), tuple(supports)
    )


def _verify(folder: Path) -> None:
    # No checksum is published.
    for part, official in _OFFICIAL_COUNTS.items():
        comments = read_comments(folder / part)
        if (len(comments), sum(len(comment.propositions) for comment in comments)) != official:
            raise HarnessError(
                "its {} part lacks the official {} comments and {} spans".format(part, *official)
            )


CDCP = Source(
    name="cdcp",
    licence="ODbL, contents DbCL",
    citation="Park and Cardie, LREC 2018; Niculae, Park and Cardie, ACL 2017.",
    url="https://facultystaff.richmond.edu/~jpark/data/cdcp_acl17.zip",
    contents=("train/*.txt", f"train/*{_SUFFIX}", "test/*.txt", f"test/*{_SUFFIX}"),
    verify=_verify,
    size=lambda folder: f"{len(read_cdcp(folder).test):,} test comments",
)
