"""Parsed comments for Graphviz."""

import textwrap
from collections.abc import Iterator

from harness.kinds.structure.trees import SUPPORT
from harness.tables.output import Output
from harness.tables.writing import printable


def dot_lines(output: Output) -> Iterator[str]:
    """One graph, with a box round each row's propositions."""
    yield "digraph arguments {\n  rankdir=BT;\n  node [shape=box];\n"
    for number, row in enumerate(output.rows, 1):
        yield f'  subgraph cluster_{number} {{\n    label="Row {number}";\n'
        for index, span in enumerate(row["propositions"] or ()):
            yield f"    p{number}_{index} [label={_label(span['type'], span['text'])}];\n"
        for link in row["links"] or ():
            ends = f"p{number}_{link['source']} -> p{number}_{link['target']}"
            yield f"    {ends} [label={_label(link['type'] or SUPPORT)}];\n"
        yield "  }\n"
    yield "}\n"


def _label(*paragraphs: str) -> str:
    """Graphviz reads entities and backslashes even within quotes, and limits a string's length."""
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(printable(paragraph), 44)]
    escaped = [line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines]
    return '"' + '\\n" + "'.join(escaped) + '"'
