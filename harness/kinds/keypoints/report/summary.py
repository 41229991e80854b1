"""The counts that every form of the report shows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from harness.kinds.keypoints.analysis import Analysis, Response
from harness.kinds.keypoints.assignment import Match
from harness.kinds.keypoints.checking.estimates import Estimates
from harness.kinds.keypoints.options import CommandOptions
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.questions import Question
from harness.kinds.keypoints.report.benchmarks import Measure
from harness.kinds.stance.claims import is_claim
from harness.kinds.stance.protocols import CON, NEUTRAL, PRO
from harness.statistics.stratified import Estimate

SIDE_NAMES = {PRO: "For", CON: "Against", NEUTRAL: "Neutral", None: "Points"}
BLANK = "(blank)"


@dataclass(frozen=True)
class Tally:
    comments: int
    people: int
    weight: float
    without_campaigns: int

    @classmethod
    def of(cls, responses: Sequence[Response]) -> "Tally":
        """A duplicate adds its author and its weight, but no comment. Each blank name is a person."""
        people = {response.row.author.casefold() or response.row.number for response in responses}
        return cls(
            len({response.counted_as for response in responses}),
            len(people),
            round(sum(response.row.weight for response in responses), 6),
            len({response.counted_as for response in responses if not response.letter}),
        )


@dataclass(frozen=True)
class Count:
    """Of a side or a point."""

    responses: Sequence[Response]
    estimate: Estimate | None

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.responses)

    @property
    def best_figure(self) -> float:
        return self.estimate.value if self.estimate else self.tally.comments


@dataclass(frozen=True)
class Listed(Count):
    """A point, with the rows that make it, best first."""

    point: Point
    matches: Sequence[Match]


@dataclass(frozen=True)
class Campaign:
    text: str
    senders: Sequence[Response]

    @property
    def stance(self) -> str | None:
        """Senders differ only if they ticked a side, or were corrected."""
        return Counter(sender.stance for sender in self.senders).most_common(1)[0][0]

    @property
    def may_be_quoted(self) -> bool:
        return any(sender.row.may_be_quoted for sender in self.senders)


@dataclass(frozen=True)
class Section:
    """One topic of one question."""

    question: Question
    analysis: Analysis
    topic: str | None
    estimates: Estimates

    @cached_property
    def respondents(self) -> list[Response]:
        """All that count for a side: those with a comment, and those who only ticked."""
        return [r for r in self.analysis.responses if r.row.topic == self.topic and r.counted_as]

    @cached_property
    def comments(self) -> list[Response]:
        return [response for response in self.respondents if not response.set_aside]

    @cached_property
    def sides(self) -> dict[str, Count]:
        if not (self.topic or any(response.stance for response in self.respondents)):
            return {}
        return {
            side: Count([r for r in self.respondents if r.stance == side], self.estimates.sides.get(side))
            for side in (PRO, CON, NEUTRAL)
        }

    @cached_property
    def points(self) -> list[Listed]:
        """Largest first."""
        matched: dict[Point, list[tuple[Response, Match]]] = {p: [] for p in self.analysis.points[self.topic]}
        for response in self.comments:
            for match in response.matches:
                matched[match.point].append((response, match))
        listed = []
        for point, pairs in matched.items():
            pairs.sort(key=lambda pair: -pair[1].score)
            estimate = self.estimates.points.get(point)
            listed.append(Listed([r for r, _ in pairs], estimate, point, [match for _, match in pairs]))
        return sorted(listed, key=lambda point: -point.best_figure)

    @cached_property
    def points_by_side(self) -> dict[str | None, list[Listed]]:
        stances = {listed.point.stance for listed in self.points} | ({PRO, CON} if self.topic else set())
        return {
            s: [p for p in self.points if p.point.stance == s] for s in SIDE_NAMES if s in (stances or {None})
        }

    @cached_property
    def campaigns(self) -> list[Campaign]:
        senders: dict[str, list[Response]] = {}
        for response in self.comments:
            if response.letter:
                senders.setdefault(response.letter.text, []).append(response)
        return sorted(
            (Campaign(*letter) for letter in senders.items()), key=lambda c: (-len(c.senders), c.text)
        )

    @property
    def is_vague(self) -> bool:
        return bool(self.topic and not is_claim(self.topic))

    @property
    def unassigned(self) -> list[Response]:
        return [response for response in self.comments if not response.matches]


@dataclass(frozen=True)
class Report:
    source: str
    rows: int
    options: CommandOptions
    analyses: Sequence[tuple[Question, Analysis]]
    sections: Sequence[Section]
    system: str
    benchmarks: Sequence[Measure]

    @property
    def has_several_questions(self) -> bool:
        return len(self.analyses) > 1

    @cached_property
    def responses(self) -> list[Response]:
        return [response for _, analysis in self.analyses for response in analysis.responses]

    @cached_property
    def set_aside(self) -> dict[str, list[Response]]:
        """By reason."""
        by_reason: dict[str, list[Response]] = {}
        for question, analysis in self.analyses:
            for response in (response for response in analysis.responses if response.set_aside):
                reason = (
                    f"{response.set_aside}{', but counted for the side ticked' * bool(response.counted_as)}"
                )
                by_reason.setdefault(f"{question.name}: " * self.has_several_questions + reason, []).append(
                    response
                )
        return by_reason

    @property
    def duplicates(self) -> int:
        return sum(response.counted_as not in (0, response.row.number) for response in self.responses)

    def title(self, section: Section) -> str | None:
        return section.topic or (section.question.name if self.has_several_questions else None)


def by_group(responses: Iterable[Response], column: int) -> Counter[str]:
    """How many are in each group of one of the columns that the counts are broken down by."""
    distinct = {(response.row.groups[column] or BLANK, response.counted_as) for response in responses}
    return Counter(sorted(group for group, _ in distinct))
