"""Parsed comments as one page. Each proposition has a line, and links are drawn in the margin."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.api.examples import Row
from harness.kinds.structure.trees import SUPPORT, is_attack
from harness.results.page.sections import render
from harness.tables.columns import text_of
from harness.tables.output import Output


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


def html_lines(output: Output) -> Iterator[str]:
    rows = [
        (text_of(row, output.text_column), row["propositions"] or [], row["links"]) for row in output.rows
    ]
    yield render(
        Path(__file__).with_name("page.html"),
        rows=rows,
        types=sorted({span["type"] for _, propositions, _ in rows for span in propositions}),
        lines_of=lines_of,
        brackets_of=brackets_of,
        is_attack=is_attack,
        untyped=SUPPORT,
    )
