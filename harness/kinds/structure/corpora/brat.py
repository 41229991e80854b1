"""Argument graphs in brat's standoff format, with whatever type and link labels they have."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from harness.api.argument_graphs import ArgumentGraph, Link, Proposition
from harness.api.errors import UsageError
from harness.api.examples import hold_out
from harness.api.spans import Span
from harness.kinds.structure.corpora.corpus import GraphCorpus
from harness.kinds.structure.corpora.splitting import split_graph
from harness.storage.decoding import decode

log = logging.getLogger(__name__)

_LARGEST_FILE = 10_000_000
_SPAN = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
_LINK = re.compile(r"R\S*\s+(\S+) (\w+):(\S+) \w+:(\S+)(?:\s.*)?")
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


def read_brat(folder: Path, encoding: str | None = None) -> GraphCorpus:
    if not all((folder / part).is_dir() for part in ("train", "test")):
        raise UsageError(f"{folder} needs the folders train and test, each with brat's .txt and .ann files.")
    training, testing = _read_part(folder / "train", encoding), _read_part(folder / "test", encoding)
    has_dev = (folder / "dev").is_dir()
    parts = (training, _read_part(folder / "dev", encoding)) if has_dev else hold_out(training)
    train, dev, test = ([*chain(*documents)] for documents in (*parts, testing))
    if not (train and dev):
        raise UsageError(f"{folder / 'train'} has too few documents to hold some out.")
    tested, types = _types(test), _types([*train, *dev, *test])
    if not tested:
        raise UsageError(f"{folder / 'test'} has no annotated spans.")
    return GraphCorpus(train, dev, test, types, rare_types=[name for name in types if name not in tested])


def _types(graphs: Sequence[ArgumentGraph]) -> list[str]:
    return sorted({str(span.type) for graph in graphs for span in graph.propositions})


def _read_part(folder: Path, encoding: str | None) -> list[list[ArgumentGraph]]:
    """Each document's pieces stay together, so that none is both trained on and held out."""
    stems = sorted({path.stem for suffix in ("txt", "ann") for path in folder.glob(f"[!.]*.{suffix}")})
    if not stems:
        raise UsageError(f"{folder} holds no documents. Each is a pair of files, NAME.txt and NAME.ann.")
    graphs = (read_document(folder / f"{stem}.txt", folder / f"{stem}.ann", encoding) for stem in stems)
    return [pieces for pieces in map(split_graph, graphs) if pieces]


def read_document(text_file: Path, path: Path, encoding: str | None = None) -> ArgumentGraph:
    for file in (text_file, path):
        if not file.is_file():
            raise UsageError(f"{file} is missing.")
        if file.stat().st_size > _LARGEST_FILE:
            raise UsageError(f"{file} has more than {_LARGEST_FILE:,} bytes, which is the limit. Split it.")
    spans, relations = _read_annotations(path, encoding)
    readings = _readings(text_file, encoding)
    text = max(readings, key=lambda reading: sum(span.fits(reading) for span in spans.values()))
    for span in spans.values():
        if not span.fits(text):
            found = " ".join(text[start:end] for start, end in span.pieces)
            raise UsageError(
                f"{span.place} quotes {span.quoted[:200]!r}, but {text_file.name} has {found[:200]!r} there."
            )
    # The mark goes, so that a document is the same however it was saved.
    shift = len(text) - len(text := text.removeprefix("\ufeff"))
    in_order = sorted(spans, key=lambda name: sorted(spans[name].pieces))
    order = {name: index for index, name in enumerate(in_order)}
    propositions = tuple(
        Proposition(max(min(span.pieces)[0] - shift, 0), max(span.pieces)[1] - shift, span.type)
        for span in (spans[name] for name in order)
    )
    links: dict[tuple[int, int], Link] = {}
    for label, source, target, place in relations:
        if source == target or not {source, target} <= spans.keys():
            log.warning("%s is left out: it does not link two of the document's spans.", place)
            continue
        ends = order[source], order[target]
        links.setdefault(ends, Link(*ends, label))
    return ArgumentGraph(path.stem, text, propositions, tuple(links[ends] for ends in sorted(links)))


def _read_annotations(
    path: Path, encoding: str | None
) -> tuple[dict[str, _Annotation], list[tuple[str, str, str, str]]]:
    spans, relations = {}, []
    for number, line in enumerate(decode(path.read_bytes(), path, encoding=encoding).split("\n"), 1):
        place = f"{path}, line {number}"
        if span := _SPAN.fullmatch(line):
            if span[1] in spans:
                raise UsageError(f"{place} defines {span[1]} a second time.")
            pieces = [(int(a), int(b)) for a, b in map(str.split, span[3].split(";"))]
            spans[span[1]] = _Annotation(span[2], pieces, span[4] or "", place)
        elif link := _LINK.fullmatch(line):
            source, target = (link[4], link[3]) if link[2].lower() == "arg2" else (link[3], link[4])
            relations.append((link[1], source, target, place))
        elif not _IGNORED.fullmatch(line):
            raise UsageError(f"{place} is no brat annotation: {line[:60]!r}.")
    return spans, relations


def _readings(path: Path, encoding: str | None) -> Iterator[str]:
    """Offsets may or may not count a byte-order mark and carriage returns, whatever the file has now."""
    saved = decode(path.read_bytes(), path, encoding=encoding, keep_line_ends=True)
    plain = saved.replace("\r\n", "\n").replace("\r", "\n")
    return (mark + text for text in (saved, plain, plain.replace("\n", "\r\n")) for mark in ("", "\ufeff"))


def _bare(text: str) -> str:
    return " ".join(text.replace("\ufeff", "").split())
