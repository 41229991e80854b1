"""The report as a workbook, which can be edited and given back as `--points` and as `--checked`."""

from collections.abc import Iterator, Sequence

from harness.api.examples import Row
from harness.kinds.keypoints.checking.labels import NO_POINTS, ROWS_SHEET, AsWritten, point_column
from harness.kinds.keypoints.points import POINTS_SHEET, QUOTATIONS_SHEET, RECORD_SHEET, Point
from harness.kinds.keypoints.report.summary import Count, Report, Section, by_group
from harness.tables.output import Output
from harness.tables.writing import Sheet

_INTERVAL = ("estimate", "low", "high")


def sheets(report: Report, output: Output) -> dict[str, Sheet]:
    sections, options = report.sections, report.options
    question = ["question"] * report.has_several_questions
    has_sides = any(section.topic or section.sides for section in sections)
    has_sides |= any(listed.point.stance for section in sections for listed in section.points)
    scope, stance = [*question, *["topic"] * has_sides], ["stance"] * has_sides
    counts = ["comments", *["people"] * bool(options.author), *["weight"] * bool(options.weight)]
    counts += ["without_campaigns"] * any(section.campaigns for section in sections)
    counts += _INTERVAL * any(section.estimates.size for section in sections)
    named = ["name"] * any(listed.point.name for section in sections for listed in section.points)
    points = [
        {**_named(section, listed.point), "text": listed.point.text, **_figures(listed)}
        for section in sections
        for on_side in section.points_by_side.values()
        for listed in on_side
    ]
    sides = [
        {**_scope(section), "stance": name, **_figures(side)}
        for section in sections
        for name, side in section.sides.items()
    ]
    deleted = [
        {**_named(section, point), "deleted": "yes"}
        for section in sections
        for point in section.question.points[section.topic]
        if point.is_deleted
    ]
    campaigns = [
        {**_scope(s), "stance": c.stance, "senders": len(c.senders), "letter": c.text * c.may_be_quoted}
        for s in sections
        for c in s.campaigns
    ]
    always = {
        POINTS_SHEET: Sheet(points, ["id", *named, "text", *stance, *scope, *counts]),
        QUOTATIONS_SHEET: Sheet(
            _quotations(sections), ["id", "point", *scope, "row", "score", "passage", "comment"]
        ),
        "Left over": Sheet(_left_over(report), ["row", "reason", *stance, *scope, "comment"]),
        ROWS_SHEET: _rows(report, output),
        "Accuracy": _accuracy(report, scope),
    }
    if_any = {
        "Sides": Sheet(sides, ["stance", *scope, *counts]),
        "Breakdown": Sheet(
            [*_breakdown(report)], ["id", "point", *scope, "by", "group", "comments", "comments_in_group"]
        ),
        "Campaigns": Sheet(campaigns, ["senders", *stance, *scope, "letter"]),
        # By this, a later run tells which points were deleted, and what the ids in the rows stood for.
        RECORD_SHEET: Sheet(points + deleted, ["id", "point", *stance, *scope, "deleted"]),
    }
    return always | {title: sheet for title, sheet in if_any.items() if sheet.rows}


def _scope(section: Section) -> Row:
    return {"question": section.question.name, "topic": section.topic}


def _named(section: Section, point: Point) -> Row:
    return {
        **_scope(section),
        "id": point.id,
        "name": point.name,
        "point": point.text,
        "stance": point.stance,
    }


def _figures(count: Count) -> Row:
    return vars(count.tally) | dict(zip(_INTERVAL, (round(n, 1) for n in count.estimate or ()), strict=False))


def _quotations(sections: Sequence[Section]) -> Iterator[Row]:
    for section in sections:
        for listed in section.points:
            for response, match in zip(listed.responses, listed.matches, strict=True):
                words = {"passage": match.passage, "comment": response.row.text}
                place = {"row": response.row.number, "score": round(match.score, 6)}
                yield _named(section, listed.point) | place | (words if response.row.may_be_quoted else {})


def _breakdown(report: Report) -> Iterator[Row]:
    for section in report.sections:
        for index, column in enumerate(report.options.by):
            totals = by_group(section.comments, index)
            for listed in section.points:
                for group, count in by_group(listed.responses, index).most_common():
                    figures = {"group": group, "comments": count, "comments_in_group": totals[group]}
                    yield {**_named(section, listed.point), "by": column, **figures}


def _left_over(report: Report) -> Iterator[Row]:
    for question, analysis in report.analyses:
        for response in (response for response in analysis.responses if not response.matches):
            row = response.row
            yield {
                "row": row.number,
                "reason": response.set_aside or "Unassigned",
                "stance": response.stance,
                "question": question.name,
                "topic": row.topic,
                "comment": row.text * row.may_be_quoted,
            }


def _accuracy(report: Report, scope: Sequence[str]) -> Sheet:
    """On this file if a sample was checked, and else on the benchmarks."""
    measured = [
        {**_scope(section), **vars(each), "figure": round(100 * each.right / each.of, 1)}
        for section in report.sections
        for each in section.estimates.accuracy
    ]
    if measured:
        return Sheet(measured, ["measure", "figure", "right", "of", *scope])
    return Sheet([figure._asdict() for figure in report.benchmarks], ["measure", "task", "figure"])


def _rows(report: Report, output: Output) -> Sheet:
    """The user's rows with their points as ids, and as a column of 0 and 1 for each."""
    headings: dict[str, set[str]] = {}
    for section in report.sections:
        for point in section.analysis.points[section.topic]:
            headings.setdefault(point.id, set()).add(point.heading)
    marks = {
        id_: point_column(id_, min(names) if len(names) == 1 else None) for id_, names in headings.items()
    }
    given = [*output.rows]
    numeric = [
        c for c in output.columns if c != output.text_column and _are_plain_numbers([r.get(c) for r in given])
    ]
    offers = [
        analysis.points.get(r.row.topic, ()) for _, analysis in report.analyses for r in analysis.responses
    ]
    number_column = "file_row" if "row" in output.columns else "row"
    columns = [*output.columns, *marks.values(), number_column, "as_written"]

    def rows() -> Iterator[Row]:
        for row, response, offer in zip(given, report.responses, offers, strict=True):
            ids = [match.point.id for match in response.matches]
            written = AsWritten(stance=response.stance, points=ids, checked=sorted(response.checked))
            yield {
                **row,
                **{column: float(row[column]) for column in numeric if row.get(column)},
                number_column: response.row.number,
                "points": ";".join(ids) or (None if response.set_aside else NO_POINTS),
                **{marks[point.id]: int(point.id in ids) for point in offer if not response.set_aside},
                "as_written": written.model_dump_json(),
            }

    return Sheet(rows(), [*dict.fromkeys(columns)], len(given))


def _are_plain_numbers(cells: Sequence[object]) -> bool:
    """Texts that a spreadsheet would show just as they were typed, unlike 007, 1.50 or a long id."""

    def is_plain(cell: object) -> bool:
        try:
            return isinstance(cell, str) and f"{float(cell):.11g}" == cell and not any(map(str.isalpha, cell))
        except ValueError:
            return False

    return all(is_plain(cell) for cell in cells if cell not in (None, ""))
