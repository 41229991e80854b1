"""Writing the report as text, as a page and as a workbook."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from harness.api.examples import Row
from harness.kinds.keypoints.report import summary
from harness.kinds.keypoints.report.summary import SIDE_NAMES, Report, Tally, by_group
from harness.kinds.keypoints.survey import Entry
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


def counts_in_words(report: Report, entries: Sequence[Entry]) -> str:
    tally, details = Tally.of(entries), report.details
    parts = [f"{tally.comments:,} comment{'s' * (tally.comments != 1)}"]
    parts += [f"{tally.people:,} {'person' if tally.people == 1 else 'people'}"] if details.author else []
    parts += [f"{details.weight}: {tally.weight:,.12g}"] if details.weight else []
    return " · ".join(parts)


def _text(report: Report) -> Iterator[str]:
    def lines() -> Iterator[str]:
        for section in report.sections:
            yield f"{section.topic or report.source} ({counts_in_words(report, section.entries)})"
            for stance, points in section.sides.items():
                yield ""
                if section.topic and stance:
                    yield f"{SIDE_NAMES[stance]} ({counts_in_words(report, section.taking(stance))})"
                for listed in points:
                    point = listed.point
                    yield f"  {point.id}. {point.text} ({counts_in_words(report, listed.entries)})"
                    if report.details.by and (groups := by_group(listed.entries).most_common(8)):
                        yield "     " + ", ".join(f"{group}: {count:,}" for group, count in groups)
            yield from ("", f"Unassigned ({counts_in_words(report, section.unassigned)})", "")
        yield from (f"Set aside: {len(own):,}. {reason}" for reason, own in report.set_aside.items())

    return (f"{printable(line)}\n" for line in lines())


def _page(report: Report) -> Iterator[str]:
    helpers = {name: getattr(summary, name) for name in ("SIDE_NAMES", "Tally", "by_group")}
    yield render(
        Path(__file__).with_name("page.html"),
        report=report,
        counts=partial(counts_in_words, report),
        quoted=lambda entries: summary.quotations((entry, None) for entry in entries),
        **helpers,
    )


def _sheets(report: Report, output: Output) -> dict[str, Sheet]:
    """The points come first, so that the workbook can be given back as `--points`."""
    points, quoted, groups = list[Row](), list[Row](), list[Row]()
    for section in report.sections:
        totals = by_group(section.entries)
        for listed in (listed for own in section.sides.values() for listed in own):
            named = {"id": listed.point.id, "text": listed.point.text, "topic": section.topic}
            points.append({**named, "stance": listed.point.stance, **vars(listed.tally)})
            named["point"] = named.pop("text")
            quoted += [
                {**named, "row": entry.row.number, "score": round(match.score, 6), "passage": match.passage}
                | {"comment": entry.row.text}
                for entry, match in listed.matched
            ]
            groups += [
                {**named, "group": group, "comments": count, "comments_in_group": totals[group]}
                for group, count in by_group(listed.entries).most_common()
            ]
    left = [
        {"row": entry.row.number, "reason": entry.set_aside or "Unassigned", "stance": entry.stance}
        | {"topic": entry.row.topic, "comment": entry.row.text}
        for entry in report.survey.entries
        if not entry.matches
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
