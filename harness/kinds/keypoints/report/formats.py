"""The forms of the report, and the two that are short: text and the summary."""

import json
from collections.abc import Callable, Iterator
from functools import partial

from harness.api.examples import Row
from harness.kinds.keypoints.report.page import page
from harness.kinds.keypoints.report.summary import SIDE_NAMES, Count, Report, Section, Tally, by_group
from harness.kinds.keypoints.report.wording import counts_in_words, estimate_in_words, noun_for_sides, plural
from harness.kinds.keypoints.report.workbook import sheets
from harness.tables.output import TABLES, Formats, Output, workbook
from harness.tables.writing import printable
from harness.texts.contacts import masked

_NOT_QUOTED = "(not quoted)"


def formats(report: Callable[[], Report]) -> Formats:
    def after_rows(write: Callable[[Report], Iterator[str]]) -> Callable[[Output], Iterator[str]]:
        def lines(output: Output) -> Iterator[str]:
            # Reading the rows logs their warnings.
            list(output.rows)
            return write(report())

        return lines

    return {
        "text": after_rows(lambda report: (f"{printable(line)}\n" for line in _text(report))),
        "html": after_rows(page),
        **TABLES,
        "xlsx": workbook(lambda output: sheets(report(), output)),
        "summary": after_rows(_summary),
    }


def _text(report: Report) -> Iterator[str]:
    for section in report.sections:
        yield from _section(report, section)
    yield from (f"Set aside: {len(rows):,}. {reason}" for reason, rows in report.set_aside.items())
    if not any(section.estimates.size for section in report.sections):
        yield "These counts are unchecked, and may be far off. `harness sample` draws rows to check them by."


def _section(report: Report, section: Section) -> Iterator[str]:
    counts, noun = partial(counts_in_words, report.options), noun_for_sides(section)

    def counted(name: str, count: Count, noun: str, indent: str) -> Iterator[str]:
        corrected = f": {estimate_in_words(count.estimate)}" if count.estimate else ""
        yield f"{name} ({counts(count.responses, noun)}){corrected}"
        for column in range(len(report.options.by)):
            if groups := by_group(count.responses, column).most_common():
                yield indent + ", ".join(f"{group}: {size:,}" for group, size in groups)

    yield f"{report.title(section) or report.source} ({counts(section.respondents, noun)})"
    for stance, name in SIDE_NAMES.items():
        side, points = section.sides.get(stance or ""), section.points_by_side.get(stance)
        if points is not None or (side and side.responses):
            yield ""
            yield from counted(name, side, noun, "  ") if side else [name] * bool(section.sides or stance)
            for listed in points or ():
                yield from counted(f"  {listed.point.id}. {listed.point.heading}", listed, "comment", "     ")
    for campaign in section.campaigns:
        letter = masked(campaign.text) if campaign.may_be_quoted else _NOT_QUOTED
        yield from ("", f"Campaign ({plural(len(campaign.senders), 'sender')}): {letter}")
    yield from ("", f"Unassigned ({counts(section.unassigned)})", "")


def _summary(report: Report) -> Iterator[str]:
    def figures(count: Count) -> Row:
        corrected = [round(float(figure), 1) for figure in count.estimate] if count.estimate else [None] * 3
        return {
            "count": count.tally.comments,
            **dict(zip(("estimate", "low", "high"), corrected, strict=True)),
            "without_campaigns": count.tally.without_campaigns,
        }

    questions = [
        {
            "question": section.question.name,
            "topic": section.topic,
            "comments": Tally.of(section.comments).comments,
            "responses": Tally.of(section.respondents).comments,
            "without_campaigns": Tally.of(section.comments).without_campaigns,
            "sample": section.estimates.size,
            "sides": {stance: figures(side) for stance, side in section.sides.items()},
            "points": [
                {
                    "id": p.point.id,
                    "name": p.point.name or None,
                    "text": p.point.text,
                    "stance": p.point.stance,
                }
                | figures(p)
                for p in section.points
            ],
            "campaigns": [
                {
                    "text": masked(c.text) if c.may_be_quoted else _NOT_QUOTED,
                    "senders": len(c.senders),
                    "stance": c.stance,
                }
                for c in section.campaigns
            ],
            "accuracy": [*map(vars, section.estimates.accuracy)],
            "caveats": section.estimates.caveats,
        }
        for section in report.sections
    ]
    yield json.dumps({"format_version": 1, "questions": questions}, indent=2) + "\n"
