"""Parsed comments for brat."""

import re
from pathlib import Path

from harness.kinds.structure.trees import SUPPORT
from harness.tables.columns import text_of
from harness.tables.output import Output

_LINE = re.compile("[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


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
            link_types.add(name := "_".join((link["type"] or SUPPORT).split()))
            lines.append(f"R{index}\t{name} Arg1:T{link['source'] + 1} Arg2:T{link['target'] + 1}\n")
        (folder / f"{number:06}.txt").write_bytes(text.encode())
        (folder / f"{number:06}.ann").write_bytes("".join(lines).encode())
    relations = [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in sorted(link_types)]
    sections = ["[entities]", *sorted(types), "[relations]", *relations, "[events]", "[attributes]", ""]
    (folder / "annotation.conf").write_bytes("\n".join(sections).encode())
