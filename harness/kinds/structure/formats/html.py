"""Parsed comments as one page. Each proposition has a line, and links are drawn in the margin."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from harness.api.examples import Row
from harness.kinds.structure.trees import SUPPORT, is_attack
from harness.results.page.sections import render
from harness.tables.columns import find_column, text_of
from harness.tables.output import Output

_SURE = 0.7
_IDS = ("id", "commentid", "responseid", "respondentid", "documentid", "reference", "ref")
_TYPES = {
    "fact": (25, "Says what is so, and could be checked."),
    "policy": (97, "Says what should be done."),
    "reference": (169, "Points to a source."),
    "testimony": (241, "Tells of the writer's own experience."),
    "value": (313, "Judges something, or gives an opinion."),
    "claim": (97, "The text's central claim."),
    "proponent": (215, "Speaks for the central claim."),
    "opponent": (25, "Speaks against the central claim."),
}
"""The hue and the meaning of those of CDCP and of the microtexts."""


@dataclass(frozen=True)
class Line:
    text: str
    number: int | None = None
    """The index of its proposition. Text between propositions has none."""


@dataclass(frozen=True)
class Bracket:
    link: Row
    top: int
    bottom: int
    lane: int
    """Its distance from the text. Two that share a stretch of the margin never share a lane."""
    points_down: bool


def lines_of(text: str, propositions: list[Row]) -> list[Line]:
    lines, done = [], 0
    for number, span in sorted(enumerate(propositions), key=lambda item: item[1]["start"]):
        lines += [Line(text[done : span["start"]]), Line(span["text"], number)]
        done = max(done, span["end"])
    return [line for line in (*lines, Line(text[done:])) if line.number is not None or line.text.strip()]


def brackets_of(lines: list[Line], links: list[Row]) -> list[Bracket]:
    place, brackets = {line.number: index for index, line in enumerate(lines, 1)}, list[Bracket]()
    for link in sorted(links, key=lambda link: abs(place[link["source"]] - place[link["target"]])):
        top, bottom = sorted(ends := (place[link["source"]], place[link["target"]]))
        lane = max((b.lane + 1 for b in brackets if b.top < bottom and top < b.bottom), default=0)
        brackets.append(Bracket(link, top, bottom, lane, ends[0] < ends[1]))
    return brackets


def hue_of(type_: str) -> int:
    """By its name alone, so that a type has one colour in every file."""
    return _TYPES[type_][0] if type_ in _TYPES else zlib.crc32(type_.encode()) % 360


def html_lines(output: Output) -> Iterator[str]:
    table = output.source
    numbers, ids = (table.numbers, find_column(table, _IDS)) if table else (count(1), None)
    rows = [
        (number, text_of(row, ids), text_of(row, output.text_column), row["propositions"] or [], row["links"])
        for row, number in zip(output.rows, numbers, strict=False)
    ]
    types = sorted({span["type"] for *_, propositions, _ in rows for span in propositions})
    yield render(
        Path(__file__).with_name("page.html"),
        rows=rows,
        types={name: _TYPES.get(name, (0, ""))[1] for name in types},
        hue_of=hue_of,
        lines_of=lines_of,
        brackets_of=brackets_of,
        is_attack=is_attack,
        is_unsure=lambda link: link.get("probability") is not None and link["probability"] < _SURE,
        sure=_SURE,
        untyped=SUPPORT,
    )
