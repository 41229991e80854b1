"""The report as a page that is safe to pass on. It shows no contact details, and no group of a few people."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from harness.kinds.keypoints.analysis import Response
from harness.kinds.keypoints.assignment import Match
from harness.kinds.keypoints.report import wording
from harness.kinds.keypoints.report.summary import BLANK, SIDE_NAMES, Report, Section, Tally
from harness.results.page.sections import render
from harness.statistics.stratified import Stratum, estimate_total
from harness.texts.contacts import masked
from harness.texts.markup import markup_edits

_FEWEST_PEOPLE, _OTHER = 5, "Other"
_EDITORS_HTML = re.compile(r"</\w|<(?:br|p|div|img|hr)\b[^<>]*>|<!--", re.IGNORECASE)


@dataclass(frozen=True)
class Quotation:
    text: str
    responses: Sequence[Response]
    """All that have it."""
    match: Match | None
    note: str

    @property
    def parts(self) -> tuple[str, str, str]:
        """What comes before the matching passage, the passage, and the rest. No text is marked whole."""
        text, passage = masked(self.text), masked(self.match.passage) if self.match else ""
        return text.partition(passage) if passage and passage != text else (text, "", "")


def quotations(responses: Sequence[Response], matches: Sequence[Match] = ()) -> list[Quotation]:
    """Each text once, in order. A campaign's senders are quoted only by what they add."""
    by_text: dict[tuple[str, str], list[tuple[Response, Match | None]]] = {}
    for response, match in zip_longest(responses, matches):
        if response.row.may_be_quoted and not response.row.excluded_by:
            by_text.setdefault(_quoted(response, match), []).append((response, match))
    return [
        Quotation(text, [r for r, _ in pairs], pairs[0][1], note) for (text, note), pairs in by_text.items()
    ]


def _quoted(response: Response, match: Match | None) -> tuple[str, str]:
    """The words to show, and what a reader must know of them."""
    row = response.row
    if response.letter:
        own_words = response.letter.own_words[row.text]
        if own_words and not (match and match.passage not in own_words):
            return own_words, "added to a campaign's letter"
        return "", "sent a campaign's letter, which is below"
    if not any(row.as_typed[start] == "<" for start, _, _ in markup_edits(row.as_typed)):
        return row.text, ""
    # A tag that is never closed is likely the writer's own word, as in "the <input> is too small".
    return (row.text, "HTML tags removed") if _EDITORS_HTML.search(row.as_typed) else (row.as_typed, "")


@dataclass(frozen=True)
class Breakdown:
    """By one column, with the groups of few people folded into one."""

    name: str
    column: int
    large: frozenset[str]

    @classmethod
    def of(cls, name: str, column: int, section: Section) -> "Breakdown":
        everyone = cls(name, column, frozenset(r.row.groups[column] or BLANK for r in section.respondents))
        members: dict[str, list[Response]] = {}
        for response in section.respondents:
            members.setdefault(everyone.group(response), []).append(response)
        large = (group for group, inside in members.items() if Tally.of(inside).people >= _FEWEST_PEOPLE)
        return replace(everyone, large=frozenset(large))

    def group(self, response: Response) -> str:
        return group if (group := response.row.groups[self.column] or BLANK) in self.large else _OTHER

    def sizes(self, responses: Iterable[Response]) -> Counter[str]:
        return Counter(sorted(group for group, _ in {(self.group(r), r.counted_as) for r in responses}))

    def groups(self, responses: Iterable[Response]) -> list[str]:
        """Largest first, but with the folded ones last."""
        return sorted((group for group, _ in self.sizes(responses).most_common()), key=_OTHER.__eq__)


def page(report: Report) -> Iterator[str]:
    def share_right(right: int, of: int) -> str:
        # Of all the answers that the model might give, and so with no correction for a finite file.
        return wording.estimate_in_words(estimate_total([Stratum(100 * of, of, right, 0)]), 100 * of)

    yield render(
        Path(__file__).with_name("page.html"),
        report=report,
        counts=partial(wording.counts_in_words, report.options),
        breakdowns=lambda section: [
            Breakdown.of(name, n, section) for n, name in enumerate(report.options.by)
        ],
        quotations=quotations,
        share_right=share_right,
        masked=masked,
        wording=wording,
        SIDE_NAMES=SIDE_NAMES,
        Tally=Tally,
    )
