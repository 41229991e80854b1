"""Writing the report as text, as a page and as a workbook."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from harness.api.examples import Row
from harness.kinds.keypoints.analysis import Response
from harness.kinds.keypoints.report import summary
from harness.kinds.keypoints.report.summary import SIDE_NAMES, Report, Tally, by_group
from harness.results.page.sections import render
from harness.tables.output import TABLES, Formats, Output, Saved
from harness.tables.writing import Sheet, printable, write_workbook


def formats(report: Callable[[], Report]) -> Formats:
    def after_rows(write: Callable[[Report], Iterator[str]]) -> Callable[[Output], Iterator[str]]:
        def lines(output: Output) -> Iterator[str]:
            # Reading the rows logs their warnings.
            list(output.rows)
            return write(report())

        return lines

    workbook = Saved(lambda output, path: write_workbook(_sheets(report(), output), path))
    return {"text": after_rows(_text), "html": after_rows(_page), **TABLES, "xlsx": workbook}


def counts_in_words(report: Report, responses: Sequence[Response]) -> str:
    tally, details = Tally.of(responses), report.details
    parts = [f"{tally.comments:,} comment{'s' * (tally.comments != 1)}"]
    parts += [f"{tally.people:,} {'person' if tally.people == 1 else 'people'}"] if details.author else []
    parts += [f"{details.weight}: {tally.weight:,.12g}"] if details.weight else []
    return " · ".join(parts)


def _text(report: Report) -> Iterator[str]:
    def lines() -> Iterator[str]:
        for section in report.sections:
            yield f"{section.topic or report.source} ({counts_in_words(report, section.responses)})"
            for stance, points in section.sides.items():
                yield ""
                if section.topic and stance:
                    yield f"{SIDE_NAMES[stance]} ({counts_in_words(report, section.taking(stance))})"
                for listed in points:
                    point = listed.point
                    yield f"  {point.id}. {point.text} ({counts_in_words(report, listed.responses)})"
                    if report.details.by and (groups := by_group(listed.responses).most_common(8)):
                        yield "     " + ", ".join(f"{group}: {count:,}" for group, count in groups)
            yield from ("", f"Unassigned ({counts_in_words(report, section.unassigned)})", "")
        yield from (f"Set aside: {len(rows):,}. {reason}" for reason, rows in report.set_aside.items())

    return (f"{printable(line)}\n" for line in lines())


def _page(report: Report) -> Iterator[str]:
    yield render(
        Path(__file__).with_name("page.html"),
        report=report,
        counts=partial(counts_in_words, report),
        quoted=lambda responses: summary.quotations((response, None) for response in responses),
        SIDE_NAMES=SIDE_NAMES,
        Tally=Tally,
        by_group=by_group,
    )


def _sheets(report: Report, output: Output) -> dict[str, Sheet]:
    """The points come first, so that the workbook can be given back as `--points`."""
    points, quoted, groups = list[Row](), list[Row](), list[Row]()
    for section in report.sections:
        totals = by_group(section.responses)
        for listed in (listed for on_side in section.sides.values() for listed in on_side):
            named = {"id": listed.point.id, "text": listed.point.text, "topic": section.topic}
            points.append({**named, "stance": listed.point.stance, **vars(listed.tally)})
            named["point"] = named.pop("text")
            quoted += [
                {
                    **named,
                    "row": response.row.number,
                    "score": round(match.score, 6),
                    "passage": match.passage,
                }
                | {"comment": response.row.text}
                for response, match in listed.matched
            ]
            groups += [
                {**named, "group": group, "comments": count, "comments_in_group": totals[group]}
                for group, count in by_group(listed.responses).most_common()
            ]
    left = [
        {"row": response.row.number, "reason": response.set_aside or "Unassigned", "stance": response.stance}
        | {"topic": response.row.topic, "comment": response.row.text}
        for response in report.analysis.responses
        if not response.matches
    ]
    accuracy = [{"measure": words, "task": task, "figure": figure} for words, task, figure in report.accuracy]
    sided = ["stance", "topic"] if any(row["stance"] or row["topic"] for row in (*points, *left)) else []
    counts = [
        "comments",
        *["people"] * bool(report.details.author),
        *["weight"] * bool(report.details.weight),
    ]
    sheets = {
        "Points": Sheet(points, ["id", "text", *sided, *counts]),
        "Quotations": Sheet(
            quoted, ["id", "point", *sided[1:], "row", "score", "passage", "comment"], len(quoted)
        ),
        "Breakdown": Sheet(groups, ["id", "point", *sided[1:], "group", "comments", "comments_in_group"]),
        "Left over": Sheet(left, ["row", "reason", *sided, "comment"]),
        "Rows": Sheet(output.rows, output.columns, output.count),
        "Accuracy": Sheet(accuracy, ["measure", "task", "figure"]),
    }
    return {name: sheet for name, sheet in sheets.items() if name != "Breakdown" or report.details.by}
