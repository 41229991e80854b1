"""Argument graphs in brat's standoff format, with whatever type and link labels they have."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.argument_graphs import ArgumentGraph, Link, Proposition
from harness.api.errors import UsageError
from harness.api.examples import hold_out
from harness.api.spans import Span
from harness.kinds.structure.corpus import GraphCorpus
from harness.parsing.boundaries import MOST_PROPOSITIONS
from harness.storage.decoding import decode

log = logging.getLogger(__name__)

_SPAN = re.compile(r"(T\S*)\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_LINK = re.compile(r"R\S*\s+(\S+) \w+:(\S+) \w+:(\S+)\s*.*")
# Attributes, events, normalisations, equivalences and notes.
_IGNORED = re.compile(r"([AMEN#]\d\S*|[#*])(\s.*)?|\s*")


@dataclass(frozen=True)
class _Annotation:
    type: str
    pieces: list[Span]
    quoted: str
    place: str

    def fits(self, text: str) -> bool:
        found = " ".join(text[start:end] for start, end in self.pieces)
        is_inside = all(start < end <= len(text) for start, end in self.pieces)
        return is_inside and _bare(found) == _bare(self.quoted)


def read_brat(folder: Path) -> GraphCorpus:
    if not all((folder / part).is_dir() for part in ("train", "test")):
        raise UsageError(f"{folder} needs the folders train and test, each with brat's .txt and .ann files.")
    train, test = _read_part(folder / "train"), _read_part(folder / "test")
    train, dev = (train, _read_part(folder / "dev")) if (folder / "dev").is_dir() else hold_out(train)
    if not train:
        raise UsageError(f"{folder / 'train'} has too few documents to hold some out.")
    tested, types = _types(test), _types([*train, *dev, *test])
    if not tested:
        raise UsageError(f"{folder / 'test'} has no annotated spans.")
    return GraphCorpus(train, dev, test, types, rare_types=[name for name in types if name not in tested])


def _types(graphs: Sequence[ArgumentGraph]) -> list[str]:
    return sorted({str(span.type) for graph in graphs for span in graph.propositions})


def _read_part(folder: Path) -> list[ArgumentGraph]:
    stems = sorted({path.stem for suffix in ("txt", "ann") for path in folder.glob(f"[!.]*.{suffix}")})
    if not stems:
        raise UsageError(f"{folder} holds no documents. Each is a pair of files, NAME.txt and NAME.ann.")
    return [read_document(folder / f"{stem}.txt", folder / f"{stem}.ann") for stem in stems]


def read_document(text_file: Path, path: Path) -> ArgumentGraph:
    for file in (text_file, path):
        if not file.is_file():
            raise UsageError(f"{file} is missing.")
    spans, relations = _read_annotations(path)
    if len(spans) > MOST_PROPOSITIONS:
        raise UsageError(f"{path} has {len(spans):,} spans, and the limit is {MOST_PROPOSITIONS}.")
    text = max(_readings(text_file), key=lambda reading: sum(span.fits(reading) for span in spans.values()))
    for span in spans.values():
        if not span.fits(text):
            found = " ".join(text[start:end] for start, end in span.pieces)
            raise UsageError(
                f"{span.place} quotes {span.quoted!r}, but {text_file.name} has {found!r} there."
            )
    # The mark goes, so that a document is the same however it was saved.
    shift = len(text) - len(text := text.removeprefix("\ufeff"))
    order = sorted(spans, key=lambda name: sorted(spans[name].pieces))
    propositions = tuple(
        Proposition(max(min(span.pieces)[0] - shift, 0), max(span.pieces)[1] - shift, span.type)
        for span in (spans[name] for name in order)
    )
    links: dict[tuple[int, int], Link] = {}
    for label, source, target, place in relations:
        if source == target or not {source, target} <= spans.keys():
            log.warning("%s is left out: it does not link two of the document's spans.", place)
            continue
        ends = order.index(source), order.index(target)
        links.setdefault(ends, Link(*ends, label))
    return ArgumentGraph(path.stem, text, propositions, tuple(links[ends] for ends in sorted(links)))


def _read_annotations(path: Path) -> tuple[dict[str, _Annotation], list[tuple[str, str, str, str]]]:
    spans, relations = {}, []
    for number, line in enumerate(decode(path.read_bytes(), path).split("\n"), 1):
        place = f"{path}, line {number}"
        if span := _SPAN.fullmatch(line):
            if span[1] in spans:
                raise UsageError(f"{place} defines {span[1]} a second time.")
            pieces = [(int(a), int(b)) for a, b in map(str.split, span[3].split(";"))]
            spans[span[1]] = _Annotation(span[2], pieces, span[4] or "", place)
        elif link := _LINK.fullmatch(line):
            relations.append((link[1], link[2], link[3], place))
        elif not _IGNORED.fullmatch(line):
            raise UsageError(f"{place} is no brat annotation: {line[:60]!r}.")
    return spans, relations


def _readings(path: Path) -> Iterator[str]:
    """Offsets may or may not count a byte-order mark and carriage returns, whatever the file has now."""
    saved = decode(path.read_bytes(), path, keep_line_ends=True)
    plain = saved.replace("\r\n", "\n").replace("\r", "\n")
    return (mark + text for text in (saved, plain, plain.replace("\n", "\r\n")) for mark in ("", "\ufeff"))


def _bare(text: str) -> str:
    return " ".join(text.replace("\ufeff", "").split())
