"""The argumentative microtexts, with their edges reduced as Peldszus and Stede (2015) do."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from xml.etree import ElementTree

from harness.api.argument_graphs import ArgumentGraph, Link, Proposition
from harness.api.errors import UsageError
from harness.kinds.structure.trees import ATTACK, SUPPORT, is_tree, opponents
from harness.storage.decoding import read_json
from harness.storage.downloads import Source

_TYPES = ("claim", "proponent", "opponent")

_FOLDS = 5
_LINK_TYPES = {"sup": SUPPORT, "exa": SUPPORT, "add": SUPPORT, "reb": ATTACK, "und": ATTACK}


def read_microtexts(folder: Path) -> list[list[ArgumentGraph]]:
    """The test texts of each fold of the authors' first repeat."""
    own = folder / "folds.json"
    path = own if own.is_file() else Path(__file__).with_name("microtexts-folds.json")
    folds = read_json(path, list[list[str]])[:_FOLDS]
    ids = [id_ for fold in folds for id_ in fold]
    if len(folds) < 2 or min(map(len, folds)) < 3 or len(set(ids)) < len(ids):
        raise UsageError(f"{path} must list folds of three or more texts, with no text in two of them.")
    return [[_read_text(folder / f"{id_}.xml") for id_ in sorted(fold)] for fold in folds]


def _read_text(path: Path) -> ArgumentGraph:
    try:
        root = ElementTree.parse(path).getroot()
        segments = {unit.attrib["id"]: (unit.text or "").strip() for unit in root.iter("edu")}
        edges = {edge.attrib["id"]: edge.attrib for edge in root.iter("edge")}
        places = {e["trg"]: [*segments].index(e["src"]) for e in edges.values() if e["type"] == "seg"}
        # An edge that points at another edge is attached to that edge's source.
        places |= {id_: places[edge["src"]] for id_, edge in edges.items() if edge["type"] != "seg"}
        links = [
            Link(places[edge["src"]], places[edge["trg"]], _LINK_TYPES[edge["type"]])
            for edge in edges.values()
            if edge["type"] != "seg"
        ]
    except FileNotFoundError:
        raise UsageError(f"{path} is missing.") from None
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise UsageError(f"{path} is damaged: {error}.") from error
    if not (all(segments.values()) and is_tree(len(segments), links)):
        raise UsageError(f"{path} is damaged: its segments are not all filled, and joined in one tree.")
    return _graph(path.stem, [*segments.values()], sorted(links, key=lambda link: link.source))


def _graph(id_: str, segments: Sequence[str], links: Sequence[Link]) -> ArgumentGraph:
    starts, sources = accumulate((len(s) + 1 for s in segments), initial=0), {link.source for link in links}
    opposed = opponents(len(segments), links)
    propositions = tuple(
        Proposition(start, start + len(segment), _TYPES[(index in sources) + opposed[index]])
        for index, (start, segment) in enumerate(zip(starts, segments, strict=False))
    )
    return ArgumentGraph(id_, " ".join(segments), propositions, tuple(links))


def _verify(folder: Path) -> None:
    read_microtexts(folder)


MICROTEXTS = Source(
    name="microtexts",
    licence="CC BY-NC-SA 4.0",
    citation="Peldszus and Stede, ECA 2015.",
    url="https://github.com/peldszus/arg-microtexts/archive/6707c13.zip",
    contents=("micro_*.xml",),
    archive_folder="corpus/en",
    verify=_verify,
    size=lambda folder: f"{sum(map(len, read_microtexts(folder))):,} texts",
)
