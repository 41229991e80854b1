"""ComArg: forum comments on two debates, each with its side, and labelled against the debate's points."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from harness.api.errors import UsageError
from harness.kinds.stance.protocols import CON, PRO, LabelledStance
from harness.storage.downloads import Source

_CLAIMS = {
    "GM.xml": "Gay marriage should be legal",
    "UGIP.xml": 'The words "under God" should be in the Pledge of Allegiance',
}
_STANCES = {"Pro": PRO, "Con": CON}


@dataclass(frozen=True)
class Unit:
    comment: LabelledStance
    point: LabelledStance
    label: int
    """1 and 2 attack the point, 3 does not use it, and 4 and 5 make it."""


def read_comarg(folder: Path) -> list[Unit]:
    units = []
    for name, claim in _CLAIMS.items():
        try:
            for unit in ElementTree.parse(folder / name).getroot():
                comment, point = (_statement(unit, part, claim) for part in ("comment", "argument"))
                units.append(Unit(comment, point, int(unit.findtext("label", ""))))
        except FileNotFoundError:
            raise UsageError(f"{folder / name} is missing.") from None
        except (ElementTree.ParseError, KeyError, ValueError) as error:
            raise UsageError(f"{folder / name} is damaged: {error}.") from error
    return units


def comments_of(units: list[Unit]) -> list[LabelledStance]:
    return [*dict.fromkeys(unit.comment for unit in units)]


def _statement(unit: ElementTree.Element, part: str, claim: str) -> LabelledStance:
    text, stance = (unit.findtext(f"{part}/{field}", "").strip() for field in ("text", "stance"))
    return LabelledStance(text, claim, _STANCES[stance])


COMARG = Source(
    name="comarg",
    licence="CC BY-NC-SA 3.0",
    citation="Boltužić and Šnajder, ArgMining 2014.",
    url="https://takelab.fer.hr/data/comarg/",
    contents=tuple(_CLAIMS),
    verify=None,
    size=lambda folder: f"{len(comments_of(read_comarg(folder))):,} comments",
    downloaded="by hand",
)
