"""The counts that every form of the report shows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from harness.kinds.keypoints.analysis import Analysis, Response
from harness.kinds.keypoints.assignment import Match
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.submissions import Details
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.stance.claims import is_claim
from harness.kinds.stance.protocols import CON, NEUTRAL, PRO

SIDE_NAMES = {PRO: "For", CON: "Against", NEUTRAL: "Neutral", None: "Points"}
BLANK = "(blank)"

_MEASURES = {
    ("argkp-stance", "macro_f1"): "Telling for from against, on short arguments (macro F1)",
    ("perspectrum", "macro_f1"): "The same, on less direct statements from debate sites (macro F1)",
    (
        "argkp-no-stance",
        "strict_map",
    ): "Matching to experts' key points, counting doubtful matches as wrong (mAP)",
    ("argkp-no-stance", "relaxed_map"): "The same, counting doubtful matches as right (mAP)",
    (
        "argkp-discovery",
        "adjusted_rand",
    ): "Grouping as the experts did, where 0 is chance (adjusted Rand index)",
    ("argkp-discovery", "one_sided"): "Comments that are on the same side as most in their point (percent)",
}


@dataclass(frozen=True)
class Tally:
    comments: int
    people: int
    weight: float

    @classmethod
    def of(cls, responses: Sequence[Response]) -> "Tally":
        """A duplicate adds its author and its weight, but no comment. Each blank name is a person."""
        people = {response.row.author.casefold() or response.row.number for response in responses}
        comments = len({response.counted_as for response in responses})
        return cls(comments, len(people), round(sum(response.row.weight for response in responses), 6))


@dataclass(frozen=True)
class Quotation:
    response: Response
    copies: int
    match: Match | None = None

    @property
    def parts(self) -> tuple[str, str, str]:
        """What comes before the matching passage, the passage, and the rest. No text is marked whole."""
        text, passage = self.response.row.text, self.match.passage if self.match else ""
        return text.partition(passage) if passage and passage != text else (text, "", "")


@dataclass(frozen=True)
class Listed:
    """A point, with the rows that make it."""

    point: Point
    matched: Sequence[tuple[Response, Match]]
    """Best first."""

    @cached_property
    def responses(self) -> list[Response]:
        return [response for response, _ in self.matched]

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.responses)

    @property
    def quotations(self) -> list[Quotation]:
        return quotations(self.matched)


@dataclass(frozen=True)
class Section:
    """One topic."""

    topic: str | None
    responses: Sequence[Response]
    """Those that were not set aside."""
    points: Sequence[Listed]
    """Largest first."""

    @property
    def sides(self) -> dict[str | None, list[Listed]]:
        stances = {listed.point.stance for listed in self.points} | ({PRO, CON} if self.topic else set())
        stances = stances or {None}
        return {s: [p for p in self.points if p.point.stance == s] for s in SIDE_NAMES if s in stances}

    @property
    def is_vague(self) -> bool:
        return bool(self.topic and not is_claim(self.topic))

    @property
    def unassigned(self) -> list[Response]:
        return [response for response in self.responses if not response.matches]

    def taking(self, stance: str) -> list[Response]:
        return [response for response in self.responses if response.stance == stance]


@dataclass(frozen=True)
class Report:
    source: str
    analysis: Analysis
    details: Details
    system: str
    accuracy: Sequence[tuple[str, str, float]]
    """Each measure in words, its task, and its figure."""

    @cached_property
    def sections(self) -> list[Section]:
        return [*self._sections()]

    @cached_property
    def set_aside(self) -> dict[str, list[Response]]:
        """By reason."""
        by_reason: dict[str, list[Response]] = {}
        for response in self.analysis.responses:
            if response.set_aside:
                by_reason.setdefault(response.set_aside, []).append(response)
        return by_reason

    @property
    def duplicates(self) -> int:
        return sum(
            response.counted_as not in (0, response.row.number) for response in self.analysis.responses
        )

    def _sections(self) -> Iterator[Section]:
        for topic, points in self.analysis.points.items():
            responses = [e for e in self.analysis.responses if e.row.topic == topic and not e.set_aside]
            matched: dict[Point, list[tuple[Response, Match]]] = {point: [] for point in points}
            for response in responses:
                for match in response.matches:
                    matched[match.point].append((response, match))
            listed = [
                Listed(point, sorted(pairs, key=lambda pair: -pair[1].score))
                for point, pairs in matched.items()
            ]
            yield Section(topic, responses, sorted(listed, key=lambda point: -point.tally.comments))


def by_group(responses: Iterable[Response]) -> Counter[str]:
    """The comments in each group of the column that the counts are broken down by."""
    distinct = {(response.row.group or BLANK, response.counted_as) for response in responses}
    return Counter(sorted(group for group, _ in distinct))


def quotations(matched: Iterable[tuple[Response, Match | None]]) -> list[Quotation]:
    """Each text once, in order."""
    listed = [*matched]
    copies = Counter(response.row.text for response, _ in listed)
    firsts = {response.row.text: (response, match) for response, match in reversed(listed)}
    return [Quotation(firsts[text][0], count, firsts[text][1]) for text, count in copies.items()]


def accuracy_of(
    matcher: MatcherWrapper, *, has_sides: bool, is_as_measured: bool
) -> list[tuple[str, str, float]]:
    """Each measure in words, with its task and its figure, of those that the systems bring."""
    known = {**(matcher.classifier.accuracy if has_sides else {}), **matcher.accuracy}
    if not is_as_measured:
        known.pop("argkp-discovery", None)
    return [
        (words, task, known[task][metric])
        for (task, metric), words in _MEASURES.items()
        if metric in known.get(task, {}) and (has_sides or metric not in ("macro_f1", "one_sided"))
    ]
