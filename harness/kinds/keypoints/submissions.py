"""What the analysis needs of each row of a user's table."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.api.errors import UsageError
from harness.kinds.keypoints.options import CommandOptions, QuestionOptions
from harness.kinds.stance.scales import read_scale
from harness.tables import names
from harness.tables.columns import named_column, text_of
from harness.tables.figures import column_numbers
from harness.tables.rules import picked
from harness.tables.table import Table
from harness.tables.topics import clean_topic, spelt_alike, topic_column
from harness.texts.cleaning import clean_text

log = logging.getLogger(__name__)

_NO_NAME = re.compile(
    r"anon(?:ym(?:e|o|ous|ised|ized)?)?(?:user|respondent|participant)?|guest|none|(?:name)?(?:withheld|redacted)"
    r"|not(?:answered|given|provided|stated)|noname|prefernottosay"
)


@dataclass(frozen=True)
class Submission:
    number: int
    """Of its row, as a spreadsheet shows it."""
    text: str
    topic: str | None
    ticked: str | None = None
    """The side that the respondent gave in a closed question."""
    author: str = ""
    weight: float = 0
    groups: tuple[str, ...] = ()
    """One for each column that the counts are broken down by."""
    excluded_by: str | None = None
    may_be_quoted: bool = True
    as_typed: str = ""


class SubmissionReader:
    """What a row says of its respondent is read once, however many questions there are."""

    def __init__(self, table: Table, options: CommandOptions) -> None:
        self._table, self._decimal = table, options.decimal
        self._has_sides = any(question.side for question in options.each_question)
        self._authors = [name if _is_name(name) else "" for name in self._cells(options.author)]
        groups = [[name or "" for name in spelt_alike(self._cells(column))] for column in options.by]
        self._groups = [*zip(*groups, strict=True)] or [()] * table.count
        self._weights = self._read_weights(options.weight, self._first_rules("--exclude", options.exclude))

    def read(self, column: str, question: QuestionOptions) -> list[Submission]:
        table, topics_in = self._table, topic_column(self._table, column)
        topics = spelt_alike([clean_topic(text_of(row, topics_in), question.topic) for row in table.rows()])
        excluded = self._first_rules("--exclude", question.exclude)
        unquoted = self._first_rules("--no-quote", question.no_quote)
        ticked = self._ticked(question, excluded)
        return [
            Submission(
                number,
                clean_text(text_of(row, column)),
                topics[index],
                ticked[index],
                self._authors[index],
                self._weights[index],
                self._groups[index],
                excluded[index],
                may_be_quoted=not unquoted[index],
                as_typed=text_of(row, column),
            )
            for index, (number, row) in enumerate(table.numbered())
        ]

    def _cells(self, name: str | None) -> list[str]:
        column = None if name is None else named_column(self._table, name)
        return [clean_text(text_of(row, column)) for row in self._table.rows()]

    def _first_rules(self, option: str, rules: Sequence[str]) -> list[str | None]:
        """For each row, the first that picks it."""
        picks = {rule: picked(self._table, option, rule, self._decimal) for rule in rules}
        return [next((r for r in picks if picks[r][index]), None) for index in range(self._table.count)]

    def _ticked(self, question: QuestionOptions, excluded: Sequence[str | None]) -> list[str | None]:
        if question.side is None:
            if question.side_as and not self._has_sides:
                raise UsageError("--side-as is for the answers in the column that --side names.")
            return [None] * self._table.count
        answers = [
            "" if rule else cell for cell, rule in zip(self._cells(question.side), excluded, strict=True)
        ]
        sides = read_scale(named_column(self._table, question.side), {*answers}, question.side_as)
        return [sides[answer] for answer in answers]

    def _read_weights(self, name: str | None, excluded: Sequence[str | None]) -> list[float]:
        if name is None:
            return [0] * self._table.count
        # What an excluded row has there does not matter.
        included = self._table.only([not rule for rule in excluded])
        read = column_numbers(included, named_column(included, name), self._decimal)
        weights = {
            n: weight for n, weight in zip(included.numbers, read, strict=True) if not math.isnan(weight)
        }
        if missing := [number for number in included.numbers if number not in weights]:
            log.warning("There is no weight in %s, which counts as 0.", names.rows(missing))
        return [weights.get(number, 0) for number in self._table.numbers]


def _is_name(author: str) -> bool:
    """Portals give everyone who gave none the same."""
    return names.normal(author) not in names.MISSING and not _NO_NAME.fullmatch(names.normal(author))
