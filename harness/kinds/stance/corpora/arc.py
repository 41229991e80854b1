"""Readers' comments on a newspaper's debates, each of which has two opposed claims."""

from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import UsageError
from harness.kinds.stance.corpora.argkp import SPLITS
from harness.kinds.stance.corpora.rows import csv_rows, unquoted_rows
from harness.kinds.stance.protocols import CON, NEUTRAL, PRO, LabelledStance
from harness.storage.decoding import read_json
from harness.storage.downloads import Source

_COMMENTS, _SUMMARIES = "exported-3365-stance-taking-arguments.tsv", "argument-summarized.tsv"
_BODIES, _STANCES = "arc_bodies.csv", "arc_stances.csv"
_SPLITS = Path(__file__).with_name("arc-splits.json")
"""The titles of the debates that are test, dev and unused. The rest are train."""

_ANNOTATIONS = (
    "https://raw.githubusercontent.com/UKPLab/argument-reasoning-comprehension-task/929f584"
    "/mturk/annotation-task/data"
)
_CHALLENGE = (
    "https://raw.githubusercontent.com/UKPLab/coling2018_fake-news-challenge/6446c44/data/fnc-1/corpora/ARC"
)


@dataclass(frozen=True)
class DebateComment:
    text: str
    debate: str
    claims: tuple[str, str]
    supported: str | None
    """One of the claims, unless the comment takes no side."""
    summary: str = ""
    """Its reasons in other words."""
    id: str = ""

    def stances(self) -> list[LabelledStance]:
        """Toward each of the debate's claims."""
        if self.supported is None:
            return [LabelledStance(self.text, claim, NEUTRAL) for claim in self.claims]
        return [LabelledStance(self.text, c, PRO if c == self.supported else CON) for c in self.claims]


def read_arc(folder: Path) -> dict[str, list[DebateComment]]:
    """By split."""
    comments = _taking_sides(folder)
    by_claim = {claim: comment for comment in comments for claim in comment.claims}
    bodies = {row[0]: row[1] for row in csv_rows(folder / _BODIES, ("Body ID", "articleBody"))}
    for claim, id_, stance in csv_rows(folder / _STANCES, ("Headline", "Body ID", "Stance")):
        if stance == "discuss" and claim in by_claim and id_ in bodies:
            comments.append(DebateComment(bodies[id_], by_claim[claim].debate, by_claim[claim].claims, None))
    listed = read_json(_SPLITS, dict[str, list[str]])
    split_of = {debate: split for split, debates in listed.items() for debate in debates}
    splits = {name: [c for c in comments if split_of.get(c.debate, "train") == name] for name in SPLITS}
    if not all(splits.values()):
        raise UsageError(f"{folder} is incomplete: it needs debates in each of {', '.join(SPLITS)}.")
    return splits


def _taking_sides(folder: Path) -> list[DebateComment]:
    summarised = unquoted_rows(folder / _SUMMARIES, ("id", "text", "summary"), has_header=False)
    summaries = {id_: summary for id_, _, summary in summarised}
    columns, comments = ("id", "text", "title", "stance1", "stance2", "annotatedStance"), []
    for id_, text, debate, first, second, supported in unquoted_rows(folder / _COMMENTS, columns):
        if supported not in (first, second):
            raise UsageError(f"{folder / _COMMENTS} is damaged: comment {id_} supports neither claim.")
        comments.append(DebateComment(text, debate, (first, second), supported, summaries.get(id_, ""), id_))
    return comments


def _verify(folder: Path) -> None:
    read_arc(folder)


ARC = Source(
    name="arc",
    licence="Apache-2.0; the commenters keep their copyright",
    citation="Habernal, Wachsmuth, Gurevych and Stein, NAACL 2018; Hanselowski et al., COLING 2018.",
    url=f"{_ANNOTATIONS}/{_COMMENTS}",
    contents=(_COMMENTS,),
    other_urls=(
        f"{_ANNOTATIONS}/exported-1927-summarized-arguments/{_SUMMARIES}",
        f"{_CHALLENGE}/{_BODIES}",
        f"{_CHALLENGE}/{_STANCES}",
    ),
    verify=_verify,
    size=lambda folder: f"{sum(map(len, read_arc(folder).values())):,} comments",
)
