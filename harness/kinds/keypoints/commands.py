"""Finding the key points of a user's comments."""

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.api.kinds import Command
from harness.commands.apply import open_system, read_texts, reporting_warnings
from harness.engine.ray_cluster import connected
from harness.engine.selection import Settings
from harness.engine.wrapper import UNREADABLE, WARNING
from harness.kinds.keypoints.analysis import REASONS, Options, Response, analyse
from harness.kinds.keypoints.models import Models
from harness.kinds.keypoints.points import MOST_GIVEN, points_by_topic, read_points
from harness.kinds.keypoints.report.formats import formats
from harness.kinds.keypoints.report.summary import Report, accuracy_of
from harness.kinds.keypoints.submissions import Details, read_submissions
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.similarity.commands import check_threshold
from harness.kinds.stance.claims import NOT_A_CLAIM, is_claim
from harness.tables.options import Columns, Reading
from harness.tables.reading import Source
from harness.tables.results import Results
from harness.texts.screening import SetAside

log = logging.getLogger(__name__)

_MOST_ROWS = 100_000
_WARNINGS = {
    REASONS[SetAside.PLACEHOLDER]: SetAside.PLACEHOLDER.value,
    REASONS[SetAside.UNREADABLE]: f"{UNREADABLE} It is set apart.",
}


def keypoints(
    source: Source,
    *,
    system: str | Path | None = None,
    columns: Columns = None,
    header: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    topic: str | None = None,
    points: Source | None = None,
    count: int | None = None,
    by: str | None = None,
    author: str | None = None,
    weight: str | None = None,
    exclude: list[str] | None = None,
    unique: bool = False,
    keep_shared: bool = False,
    threshold: float | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    ray: str | None = None,
) -> Results:
    """Add the `points` that each comment makes, best first, and its `stance` if there is a topic.

    The points are found in the comments. `points` is a file or list of your own, and then more are found for
    what is left. `by`, `author` and `weight` name columns for the report, which `save("report.html")` writes.
    """
    check_threshold(threshold)
    if count is not None and count not in range(0 if points is not None else 1, MOST_GIVEN + 1):
        raise UsageError(
            f"--count takes a whole number from 1 to {MOST_GIVEN:,}, or 0 with --points, not {count!r}."
        )
    reading = Reading(columns=columns, header=header, sheet=sheet, encoding=encoding)
    texts, details = read_texts(source, reading, 1, _MOST_ROWS), Details(author, weight, by)
    table, (column,) = texts.table, texts.columns
    rules = [exclude] if isinstance(exclude, str) else exclude or []
    rows = read_submissions(table, column, topic, details, rules)
    topics = [*dict.fromkeys(row.topic for row in rows if row.text and not row.excluded_by)]
    given = points_by_topic([] if points is None else read_points(points), topics)
    if vague := [claim for claim in topics if claim and not is_claim(claim)]:
        log.warning(
            "%r: %s For points without sides, give no --topic and no column 'topic'.",
            vague[0][:100],
            NOT_A_CLAIM,
        )
    matcher: MatcherWrapper = open_system("keypoints", "keypoints", system, settings, device, precision)
    if threshold is None and not matcher.has_threshold:
        raise UsageError(f"{matcher.name} has no threshold for a match. Give one with --threshold.")
    has_topic = any(row.topic for row in rows)
    options = Options(count=count, threshold=threshold, unique=unique, keep_shared=keep_shared)

    @cache
    def report() -> Report:
        with connected(ray) if ray else nullcontext() as cluster:
            analysis = analyse(Models(matcher, cluster), rows, given, options)
        accuracy = accuracy_of(matcher, has_sides=has_topic, is_as_measured=threshold is None)
        return Report(Path(table.name).name, analysis, details, matcher.name, accuracy)

    def answers() -> Iterator[Row]:
        return reporting_warnings(_fields(response, has_topic) for response in report().analysis.responses)

    return Results(table, column, ["stance", "points"] if has_topic else ["points"], answers, formats(report))


def _fields(response: Response, has_topic: bool) -> Row:
    points = [{"id": m.point.id, "text": m.point.text, "score": round(m.score, 6)} for m in response.matches]
    fields = {"points": points, WARNING: _WARNINGS.get(response.set_aside or "")}
    return {"stance": response.stance, **fields} if has_topic else fields


COMMANDS = (
    Command(
        function=keypoints,
        help="Find the points that comments make, on each side, and count them.\n\n"
        "--output report.html writes a page to hand on.",
        options={
            "topic": "A claim, such as 'Buses should be free', for rows that have none in a column 'topic'.",
            "points": "A file of your own points, with a column 'text', and perhaps 'id' and 'stance'.",
            "count": "How many points to find on each topic. Default: those that enough comments make.",
            "by": "A column to break the counts down by, such as a district.",
            "author": "The column that says who wrote a comment, to count people.",
            "weight": "A column of numbers to add up, such as votes.",
            "exclude": "COLUMN=VALUE leaves out those rows, such as moderated=-1. It may be repeated.",
            "unique": "Count comments with the same text once.",
            "keep_shared": "Let a passage that many comments share, such as a campaign's footer, count.",
            "threshold": "Higher gives fewer and surer matches. Default: the system's own.",
            "format": "text (default), html, xlsx, csv, tsv or jsonl.",
        },
    ),
)
