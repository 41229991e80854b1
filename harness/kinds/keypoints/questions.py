"""Reading a user's file into its questions, and checking all that can be checked without a model."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.api.errors import UsageError
from harness.kinds.keypoints.options import CommandOptions, QuestionOptions
from harness.kinds.keypoints.points import MOST_GIVEN, Point, points_by_topic, read_points
from harness.kinds.keypoints.submissions import Submission, SubmissionReader
from harness.kinds.similarity.commands import check_threshold
from harness.kinds.stance.claims import NOT_A_CLAIM, is_claim
from harness.kinds.stance.scales import side_named
from harness.tables import names
from harness.tables.columns import SeveralTextsError, check_rows, say_what_was_read, text_columns, text_of
from harness.tables.options import Reading
from harness.tables.reading import Source, open_table
from harness.tables.table import Table

log = logging.getLogger(__name__)

_MOST_ROWS = 100_000


@dataclass(frozen=True)
class Question:
    name: str
    column: str
    options: QuestionOptions
    rows: Sequence[Submission]
    points: Mapping[str | None, Sequence[Point]]
    """Each of its topics, with the user's points on it."""

    @property
    def has_sides(self) -> bool:
        return self.options.side is not None or any(row.topic for row in self.rows)


def read_questions(source: Source, options: CommandOptions) -> tuple[Table, list[Question]]:
    each = options.each_question
    for question in each:
        _check_numbers(question)
    table = open_table(source, options.reading, most=_MOST_ROWS)
    if not table.columns:
        raise UsageError(f"{table.name} is empty.")
    table = replace(table, rows=partial(iter, [*table.rows()]))
    columns = [_text_column(table, question) for question in each]
    titles = [question.name or column for question, column in zip(each, columns, strict=True)]
    if len({*titles}) < len(titles):
        raise UsageError("Two questions have the same column or name. Give each a `name` of its own.")
    say_what_was_read(table, columns)
    reader, questions = SubmissionReader(table, options), []
    shared_points = [] if options.points is None else read_points(options.points)
    for title, column, question in zip(titles, columns, each, strict=True):
        # Many leave a question open, or only tick.
        is_usual = len(each) > 1 or question.side is not None
        check_rows(table, [column], if_empty="" if is_usual else "The result there is empty too.")
        rows = reader.read(column, question)
        listed = shared_points if question.points is options.points else read_points(question.points)
        points = points_by_topic(_of_question(listed, title, titles), _topics(rows))
        questions.append(Question(title, column, question, rows, points))
    return table, questions


def _check_numbers(question: QuestionOptions) -> None:
    check_threshold(question.threshold)
    if question.count not in (None, *range(1 if question.points is None else 0, MOST_GIVEN + 1)):
        raise UsageError(
            f"--count takes a whole number from 1 to {MOST_GIVEN:,}, or 0 with --points, "
            f"not {question.count!r}."
        )


def _text_column(table: Table, question: QuestionOptions) -> str:
    try:
        return text_columns(table, 1, Reading(columns=question.columns).text_columns)[0]
    except SeveralTextsError as error:
        raise UsageError(
            f"{error} For one report on all of them, save this as questions.toml, fill in each claim or "
            f"delete its line, and add --config questions.toml\n\n{_config(table, error.columns)}"
        ) from None


def _config(table: Table, columns: Sequence[str]) -> str:
    """A column of agreement just before a text is likely to be its closed question."""

    def is_scale(column: str) -> bool:
        answers = [cell for row in table.sample if (cell := text_of(row, column).strip())]
        return sum(bool(side_named(cell)) and not cell.isdecimal() for cell in answers) > len(answers) / 2

    blocks = []
    for column in (column for column in columns if not is_scale(column)):
        place = table.columns.index(column)
        lines = ["[[questions]]", f"text = {place + 1}  # {json.dumps(column[:80], ensure_ascii=False)}"]
        lines += [f"side = {place}"] if place and is_scale(table.columns[place - 1]) else []
        blocks.append("\n".join([*lines, 'topic = ""']))
    return "\n\n".join(blocks)


def _of_question(points: Sequence[Point], title: str, titles: Sequence[str]) -> list[Point]:
    asked = {names.normal(point.question) for point in points if point.question}
    if asked and not asked & {*map(names.normal, titles)}:
        if len(asked) > 1:
            raise UsageError(
                f"No point is for the question {title!r}. Compare the column 'question' of the points."
            )
        return [*points]
    return [point for point in points if names.normal(point.question) in ("", names.normal(title))]


def _topics(rows: Sequence[Submission]) -> list[str | None]:
    topics = [*dict.fromkeys(row.topic for row in rows if (row.text or row.ticked) and not row.excluded_by)]
    if vague := [claim for claim in topics if claim and not is_claim(claim)]:
        advice = "For points without sides, give no --topic and no column 'topic'."
        log.warning("%r: %s %s", vague[0][:100], NOT_A_CLAIM, advice)
    return topics
