"""The counts that every form of the report shows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from harness.engine.deployed import Deployed
from harness.kinds.keypoints.matches import Match
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.rows import Details
from harness.kinds.keypoints.survey import Entry, Survey
from harness.kinds.stance.claims import is_claim
from harness.kinds.stance.stances import CON, NEUTRAL, PRO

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
    def of(cls, entries: Sequence[Entry]) -> "Tally":
        """A duplicate adds its author and its weight, but no comment. Each blank name is a person."""
        people = {entry.row.author.casefold() or entry.row.number for entry in entries}
        comments = len({entry.counted_as for entry in entries})
        return cls(comments, len(people), round(sum(entry.row.weight for entry in entries), 6))


@dataclass(frozen=True)
class Quotation:
    entry: Entry
    copies: int
    match: Match | None = None

    @property
    def parts(self) -> tuple[str, str, str]:
        """What comes before the matching passage, the passage, and the rest. No text is marked whole."""
        text, passage = self.entry.row.text, self.match.passage if self.match else ""
        return text.partition(passage) if passage and passage != text else (text, "", "")


@dataclass(frozen=True)
class Listed:
    """A point, with the rows that make it."""

    point: Point
    matched: Sequence[tuple[Entry, Match]]
    """Best first."""

    @cached_property
    def entries(self) -> list[Entry]:
        return [entry for entry, _ in self.matched]

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.entries)

    @property
    def quotations(self) -> list[Quotation]:
        return quotations(self.matched)


@dataclass(frozen=True)
class Section:
    """One topic."""

    topic: str | None
    entries: Sequence[Entry]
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
    def unassigned(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.matches]

    def taking(self, stance: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.stance == stance]


@dataclass(frozen=True)
class Report:
    source: str
    survey: Survey
    details: Details
    system: str
    accuracy: Sequence[tuple[str, str, float]]
    """Each measure in words, its task, and its figure."""

    @cached_property
    def sections(self) -> list[Section]:
        return [*self._sections()]

    @cached_property
    def set_aside(self) -> dict[str, list[Entry]]:
        """By reason."""
        found: dict[str, list[Entry]] = {}
        for entry in self.survey.entries:
            if entry.set_aside:
                found.setdefault(entry.set_aside, []).append(entry)
        return found

    @property
    def duplicates(self) -> int:
        return sum(entry.counted_as not in (0, entry.row.number) for entry in self.survey.entries)

    def _sections(self) -> Iterator[Section]:
        for topic, points in self.survey.points.items():
            entries = [e for e in self.survey.entries if e.row.topic == topic and not e.set_aside]
            matched: dict[Point, list[tuple[Entry, Match]]] = {point: [] for point in points}
            for entry in entries:
                for match in entry.matches:
                    matched[match.point].append((entry, match))
            listed = [Listed(p, sorted(own, key=lambda found: -found[1].score)) for p, own in matched.items()]
            yield Section(topic, entries, sorted(listed, key=lambda own: -own.tally.comments))


def by_group(entries: Iterable[Entry]) -> Counter[str]:
    """The comments in each group of the column that the counts are broken down by."""
    distinct = {(entry.row.group or BLANK, entry.counted_as) for entry in entries}
    return Counter(sorted(group for group, _ in distinct))


def quotations(found: Iterable[tuple[Entry, Match | None]]) -> list[Quotation]:
    """Each text once, in order."""
    listed = [*found]
    copies = Counter(entry.row.text for entry, _ in listed)
    firsts = {entry.row.text: (entry, match) for entry, match in reversed(listed)}
    return [Quotation(firsts[text][0], count, firsts[text][1]) for text, count in copies.items()]


def accuracy_of(
    matcher: Deployed, classifier: Deployed | None, *, is_as_measured: bool
) -> list[tuple[str, str, float]]:
    """From the attribute `accuracy` of what the systems built, which has metrics by task."""
    known = {
        **getattr(classifier and classifier.built, "accuracy", {}),
        **getattr(matcher.built, "accuracy", {}),
    }
    if not is_as_measured:
        known.pop("argkp-discovery", None)
    return [
        (words, task, known[task][metric])
        for (task, metric), words in _MEASURES.items()
        if metric in known.get(task, {}) and (classifier or metric not in ("macro_f1", "one_sided"))
    ]
