"""Parsed comments for Graphviz and for brat."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from harness.tables.columns import text_of
from harness.tables.output import Output
from harness.tables.writing import printable

_UNTYPED_LINK = "support"
_LINE = re.compile("[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


def dot_lines(output: Output) -> Iterator[str]:
    """One graph, with a box round each row's propositions."""
    yield "digraph arguments {\n  rankdir=BT;\n  node [shape=box];\n"
    for number, row in enumerate(output.rows, 1):
        yield f'  subgraph cluster_{number} {{\n    label="Row {number}";\n'
        for index, span in enumerate(row["propositions"] or ()):
            yield f"    p{number}_{index} [label={_label(span['type'], span['text'])}];\n"
        for link in row["links"] or ():
            ends = f"p{number}_{link['source']} -> p{number}_{link['target']}"
            yield f"    {ends} [label={_label(link['type'] or _UNTYPED_LINK)}];\n"
        yield "  }\n"
    yield "}\n"


def _label(*paragraphs: str) -> str:
    """Graphviz reads entities and backslashes even within quotes, and limits a string's length."""
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(printable(paragraph), 44)]
    escaped = [line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines]
    return '"' + '\\n" + "'.join(escaped) + '"'


def write_brat(output: Output, folder: Path) -> None:
    """A `.txt` and an `.ann` file for each row, named by its number."""
    types, link_types = set(), set()
    for number, row in enumerate(output.rows, 1):
        text, lines = text_of(row, output.text_column), []
        for index, span in enumerate(row["propositions"] or (), 1):
            # An annotation is one line, so a span over several is written in pieces.
            pieces = list(_LINE.finditer(text, span["start"], span["end"]))
            offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
            types.add(name := "_".join(span["type"].split()))
            quoted = " ".join(piece[0] for piece in pieces)
            lines.append(f"T{index}\t{name} {offsets or '{start} {end}'.format(**span)}\t{quoted}\n")
        for index, link in enumerate(row["links"] or (), 1):
            link_types.add(name := "_".join((link["type"] or _UNTYPED_LINK).split()))
            lines.append(f"R{index}\t{name} Arg1:T{link['source'] + 1} Arg2:T{link['target'] + 1}\n")
        (folder / f"{number:06}.txt").write_bytes(text.encode())
        (folder / f"{number:06}.ann").write_bytes("".join(lines).encode())
    relations = [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in sorted(link_types)]
    sections = ["[entities]", *sorted(types), "[relations]", *relations, "[events]", "[attributes]", ""]
    (folder / "annotation.conf").write_bytes("\n".join(sections).encode())
