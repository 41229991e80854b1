"""Parsed comments in xAIF, the JSON form of the Argument Interchange Format that ARG-tech describes."""

import json
from collections.abc import Iterator
from html import escape

from harness.api.examples import Row
from harness.kinds.structure.trees import is_attack
from harness.tables.columns import text_of
from harness.tables.output import Output


class _Map:
    def __init__(self) -> None:
        self.nodes: list[Row] = []
        self.edges: list[Row] = []

    def node(self, type_: str, text: str) -> int:
        self.nodes.append({"nodeID": len(self.nodes), "text": text, "type": type_})
        return len(self.nodes) - 1

    def relate(self, source: int, type_: str, scheme: str, target: int) -> None:
        """No edge joins two statements, so a relation is a node between them."""
        middle = self.node(type_, scheme)
        for start, end in ((source, middle), (middle, target)):
            self.edges.append({"edgeID": len(self.edges), "fromID": start, "toID": end})


def xaif_lines(output: Output) -> Iterator[str]:
    """One map, in which each row is a participant, and each proposition a locution with its content."""
    graph, participants, locutions, texts = _Map(), list[Row](), list[Row](), []
    for number, row in enumerate(output.rows, 1):
        participants.append({"participantID": number, "firstname": "Row", "surname": str(number)})
        text, contents, marked, done = text_of(row, output.text_column), [], "", 0
        for span in row["propositions"] or ():
            said = graph.node("L", span["text"])
            locutions.append({"nodeID": said, "personID": number})
            contents.append(graph.node("I", span["text"]))
            graph.relate(said, "YA", "Default Illocuting", contents[-1])
            # Highlights cannot overlap, though a user's own spans may.
            if span["start"] >= done:
                before, done = escape(text[done : span["start"]]), span["end"]
                marked += f'{before}<span class="highlighted" id="{said}">{escape(span["text"])}</span>'
        texts.append(marked + escape(text[done:]))
        for link in row["links"] or ():
            relation = ("CA", "Default Conflict") if is_attack(link["type"]) else ("RA", "Default Inference")
            graph.relate(contents[link["source"]], *relation, contents[link["target"]])
    aif = {**vars(graph), "locutions": locutions, "participants": participants}
    unused = dict.fromkeys(("schemefulfillments", "descriptorfulfillments"))
    whole = {"AIF": aif | unused, "dialog": False, "ova": [], "text": {"txt": "<br><br>".join(texts)}}
    yield json.dumps(whole, ensure_ascii=False) + "\n"
