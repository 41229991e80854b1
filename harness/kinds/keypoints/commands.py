"""Finding the key points of a user's comments, and drawing a sample to check them by."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.api.kinds import Command
from harness.commands.apply import open_system, reporting_warnings
from harness.engine.answer_cache import AnswerCache
from harness.engine.ray_cluster import connected
from harness.engine.selection import Settings
from harness.engine.wrapper import WARNING
from harness.kinds.keypoints.analysis import Options, Response, analyse
from harness.kinds.keypoints.checking import sample as sampling
from harness.kinds.keypoints.checking.corrections import check_labels, corrected
from harness.kinds.keypoints.checking.estimates import estimates
from harness.kinds.keypoints.checking.labels import Label, read_labels
from harness.kinds.keypoints.fields import fields_of
from harness.kinds.keypoints.models import Models
from harness.kinds.keypoints.options import CommandOptions
from harness.kinds.keypoints.questions import Question, read_questions
from harness.kinds.keypoints.report.benchmarks import benchmark_figures
from harness.kinds.keypoints.report.formats import formats
from harness.kinds.keypoints.report.summary import Report, Section
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.tables.columns import named_column
from harness.tables.options import Columns
from harness.tables.reading import Source
from harness.tables.results import Results
from harness.tables.table import Table


def keypoints(
    source: Source,
    *,
    system: str | Path | None = None,
    columns: Columns = None,
    header: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    config: str | Path | None = None,
    topic: str | None = None,
    side: str | int | None = None,
    side_as: list[str] | None = None,
    points: Source | None = None,
    count: int | None = None,
    checked: Source | Sequence[Path] | None = None,
    by: str | list[str] | None = None,
    author: str | None = None,
    weight: str | None = None,
    decimal: str | None = None,
    exclude: list[str] | None = None,
    no_quote: list[str] | None = None,
    unique: bool = False,
    keep_shared: bool = False,
    threshold: float | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    ray: str | None = None,
    cache: bool = True,
) -> Results:
    """Add the `points` that each comment makes, best first, and its `stance` if there is a topic.

    The points are found in the comments. `points` is a file or list of your own, and then more are found for
    what is left. `by`, `author` and `weight` name columns for the report, which `save("report.html")` writes.
    With several questions in `config`, there is a row for each answer, which has its `question` and `text`.
    """
    return _keypoints(source, CommandOptions.of(locals()))


def _keypoints(source: Source, options: CommandOptions) -> Results:
    table, questions = read_questions(source, options)
    labels = read_labels(options.checked, questions)
    for question in questions:
        check_labels(labels[question.name], question)
    matcher: MatcherWrapper = open_system(
        "keypoints",
        "keypoints",
        options.system,
        options.settings,
        options.device,
        options.precision,
        cache=options.cache,
    )
    if not matcher.has_threshold and any(question.options.threshold is None for question in questions):
        raise UsageError(f"{matcher.name} has no threshold for a match. Give one with --threshold.")
    report = cache(lambda: _report(table, questions, labels, matcher, options))
    results = _results(table, questions, matcher, report)
    results.destination = (options.output, options.format)
    return results


def _report(
    table: Table,
    questions: Sequence[Question],
    labels: Mapping[str, Sequence[Label]],
    matcher: MatcherWrapper,
    options: CommandOptions,
) -> Report:
    # This builds any stance system, which the cache's key must then include.
    benchmarks = benchmark_figures(
        matcher,
        has_sides=any(topic for question in questions for topic in question.points),
        has_own_threshold=all(question.options.threshold is None for question in questions),
    )
    analyses, sections = [], []
    with connected(options.ray) if options.ray else nullcontext() as cluster:
        models = Models(matcher, cluster, AnswerCache.of(matcher))
        for question in questions:
            steering = Options(
                count=question.options.count,
                threshold=question.options.threshold,
                unique=options.unique,
                keep_shared=options.keep_shared,
            )
            as_sorted = analyse(models, question.rows, question.points, steering)
            analyses.append((question, final := corrected(as_sorted, labels[question.name], question)))
            for topic in question.points:
                sampled = estimates(as_sorted, final, labels[question.name], topic, unique=options.unique)
                sections.append(Section(question, final, topic, sampled))
    return Report(Path(table.name).name, table.count, options, analyses, sections, matcher.name, benchmarks)


def _results(
    table: Table, questions: Sequence[Question], matcher: MatcherWrapper, report: Callable[[], Report]
) -> Results:
    fields = ["stance", "points"] if any(question.has_sides for question in questions) else ["points"]
    if is_long := len(questions) > 1:
        fields = ["question", "text", *fields]

    def answer(question: Question, response: Response) -> Row:
        known = {"question": question.name, "text": response.row.as_typed, **fields_of(response, matcher)}
        return {field: known[field] for field in (*fields, WARNING)}

    def answers() -> Iterator[Row]:
        for question, analysis in report().analyses:
            yield from reporting_warnings((answer(question, r) for r in analysis.responses), table.numbers)

    if not is_long:
        return Results(table, questions[0].column, fields, answers, formats(report))
    asked = {question.column for question in questions}
    asked |= {named_column(table, question.options.side) for question in questions if question.options.side}
    details = [column for column in table.columns if column not in asked]

    def rows() -> Iterator[Row]:
        return ({column: row.get(column) for column in details} for _ in questions for row in table.rows())

    return Results(replace(table, columns=details), "text", fields, answers, formats(report), rows)


def sample(
    source: Source,
    *,
    size: int = 100,
    seed: int = 0,
    columns: Columns = None,
    header: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    config: str | Path | None = None,
    topic: str | None = None,
    side: str | int | None = None,
    side_as: list[str] | None = None,
    points: Source | None = None,
    exclude: list[str] | None = None,
    decimal: str | None = None,
    unique: bool = False,
) -> Results:
    """Draw `size` comments at random from each question and topic, with `stance` and `points` left blank.

    `save("sample.html")` writes a page to label them in. No model is used.
    """
    options = CommandOptions.of(locals())
    if size < 1:
        raise UsageError(f"--size takes a whole number from 1, not {size!r}.")
    table, questions = read_questions(source, options)
    drawn = [
        line for question in questions for line in sampling.draw(question, size, seed, unique=options.unique)
    ]
    if not any(line.points or line.needs_side for line in drawn):
        raise UsageError(
            "There is nothing to label. Give --points, such as a report's workbook, or a claim as --topic."
            if drawn
            else f"{table.name} has no comments to draw from."
        )
    fields = [*["question"] * (len(questions) > 1), *["topic"] * any(len(q.points) > 1 for q in questions)]
    fields += ["text", "stance", "points", "drawn", "frame"]
    lines = [{field: line.cells[field] for field in fields} for line in drawn]
    blank = Table(table.name, [], lambda: iter([{}] * len(lines)), [line.row.number for line in drawn])
    return Results(blank, "", fields, lambda: lines, sampling.formats(drawn))


_SHARED = {
    "config": "A TOML file with several questions, and any of these options.",
    "topic": "A claim, such as 'Buses should be free', for rows that have none in a column 'topic'.",
    "side": "The column with each respondent's own answer, such as Agree. That then is the row's side.",
    "side_as": "ANSWER=pro, con or neutral, for an answer in --side that is not known. It may be repeated.",
    "points": "A file of your own points, with a column 'text', and perhaps 'id', 'name' and 'stance'.",
    "exclude": "COLUMN=VALUE leaves out those rows. Also !=, <, <=, > and >=. It may be repeated.",
    "decimal": "The decimal mark of the file's numbers, . or , if they do not show it.",
    "unique": "Count comments with the same text once.",
}

COMMANDS = (
    Command(
        function=keypoints,
        help="Find the points that comments make, on each side, and count them.\n\n"
        "--output report.html writes a page to hand on.",
        options={
            **_SHARED,
            "count": "How many points to find on each topic. Default: those that enough comments make.",
            "checked": "A labelled sample, or a workbook whose rows were corrected. It may be repeated.",
            "by": "A column to break the counts down by, such as a district. It may be repeated.",
            "author": "The column that says who wrote a comment, to count people.",
            "weight": "A column of numbers to add up, such as votes.",
            "no_quote": "COLUMN=VALUE counts those rows, but quotes no word of them. It may be repeated.",
            "keep_shared": "Let a passage that many comments share, such as a footer, count.",
            "threshold": "Higher gives fewer and surer matches. Default: the system's own.",
            "format": "text (default), html, xlsx, summary, csv, tsv or jsonl.",
        },
    ),
    Command(
        function=sample,
        help="Draw comments at random to label, so that `keypoints --checked` can correct its counts.\n\n"
        "--output sample.html writes a page to label them in. Give it the options that `keypoints` gets.",
        options={
            **_SHARED,
            "size": "How many to draw from each question and topic.",
            "seed": "Another one draws another sample.",
            "format": "csv (default), html, xlsx, tsv or jsonl.",
        },
    ),
)
