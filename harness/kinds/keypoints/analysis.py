"""A question's analysis: what is set aside, and each topic's points with their comments."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count as numbers

from harness.kinds.keypoints.assignment import Assignment, Comment, Match
from harness.kinds.keypoints.campaigns import Letter, find_letters
from harness.kinds.keypoints.discovery import discover
from harness.kinds.keypoints.models import Models
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.submissions import Submission
from harness.kinds.similarity.shared_text import without_shared
from harness.kinds.stance.protocols import CON, PRO
from harness.texts.screening import SetAside, screen

REASONS = {
    SetAside.EMPTY: "Empty",
    SetAside.PLACEHOLDER: "No comment, such as “n/a”",
    SetAside.UNREADABLE: "Not readable by the model",
}


@dataclass(frozen=True)
class Response:
    """A row, and what was made of it."""

    row: Submission
    set_aside: str | None = None
    """The reason."""
    stance: str | None = None
    matches: Sequence[Match] = ()
    counted_as: int = 0
    """The number of its row, or for a duplicate, of the first row with its words. 0 if it is in no count."""
    letter: Letter | None = None
    checked: frozenset[str] = frozenset()
    """Which of `stance` and `points` a person has labelled."""


@dataclass(frozen=True)
class Analysis:
    responses: Sequence[Response]
    points: Mapping[str | None, Sequence[Point]]
    """By topic: the user's, and then those that were found, largest first."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of the command that change the analysis."""

    count: int | None = None
    threshold: float | None = None
    unique: bool = False
    keep_shared: bool = False
    may_log_text: bool = True


def analyse(
    models: Models, rows: Sequence[Submission], given: Mapping[str | None, Sequence[Point]], options: Options
) -> Analysis:
    """`given` has each topic, with the user's points on it. The order of the rows changes nothing."""
    responses = _set_aside(models, rows)
    new_ids, points = _new_ids({point.id for on_topic in given.values() for point in on_topic}), {}
    for topic, on_topic in by_topic([row for row in rows if row.number not in responses], given).items():
        firsts = originals(on_topic) if options.unique else on_topic
        letters = _letters(models, Counter(row.text for row in on_topic), topic)
        comments = _comments([*{row.number: row for row in firsts}.values()], letters, options)
        assignment = Assignment(models, options.threshold, Counter(comments.values()), topic)
        assignment.add([point for point in given[topic] if not point.is_deleted], assignment.unassigned())
        points[topic] = [*assignment.scores]
        if options.count != 0:
            assignment.add([point for point in given[topic] if point.is_deleted], assignment.unassigned())
            points[topic] += discover(assignment, options.count, new_ids)
        outcomes = assignment.outcomes()
        for row, first in zip(on_topic, firsts, strict=True):
            outcome, letter = outcomes[comments[first.number]], letters.get(row.text)
            responses[row.number] = Response(row, None, outcome.stance, outcome.matches, first.number, letter)
    return Analysis([responses[row.number] for row in rows], points)


def by_topic(rows: Iterable[Submission], topics: Iterable[str | None]) -> dict[str | None, list[Submission]]:
    grouped: dict[str | None, list[Submission]] = {topic: [] for topic in topics}
    for row in rows:
        grouped[row.topic].append(row)
    return grouped


def _set_aside(models: Models, rows: Sequence[Submission]) -> dict[int, Response]:
    """By the number of the row. One that is excluded reaches no model. A tick counts without a text."""
    included = [row for row in rows if not row.excluded_by]
    reasons = {text: screen(text) for text in dict.fromkeys(row.text for row in included)}
    arguments = [text for text, reason in reasons.items() if not reason]
    topic = next((row.topic for row in included if row.topic), None)
    reasons |= dict.fromkeys(models.unreadable(arguments, topic), SetAside.UNREADABLE)
    responses = {
        row.number: Response(row, f"Excluded, as {row.excluded_by}") for row in rows if row.excluded_by
    }
    return responses | {
        row.number: Response(row, REASONS[reason], row.ticked, counted_as=row.number if row.ticked else 0)
        for row in included
        if (reason := reasons[row.text])
    }


def _letters(models: Models, copies: Counter[str], topic: str | None) -> dict[str, Letter]:
    """By the text of each sender. What is never sent alone must take a side, or it is only a footer."""
    found = [letter for letter in find_letters(copies) if letter.was_sent_alone or letter.is_most_of_each]
    stances = models.stances([letter.text for letter in found], topic)
    return {
        text: letter
        for letter, (stance, _) in zip(found, stances, strict=True)
        if letter.was_sent_alone or stance in (PRO, CON)
        for text in letter.own_words
    }


def _comments(
    rows: Sequence[Submission], letters: Mapping[str, Letter], options: Options
) -> dict[int, Comment]:
    """By the number of the row."""
    own_words = {r.text: letters[r.text].own_words[r.text] if r.text in letters else r.text for r in rows}
    texts = [*dict.fromkeys(filter(None, own_words.values()))]
    compared = texts if options.keep_shared else without_shared(texts, is_reported=options.may_log_text)
    unshared = dict(zip(texts, compared, strict=True))
    return {
        row.number: Comment(
            row.text,
            unshared.get(own_words[row.text], own_words[row.text]),
            letters[row.text].text if row.text in letters else "",
            row.ticked,
            row.may_be_quoted,
        )
        for row in rows
    }


def _new_ids(taken: set[str]) -> Iterator[str]:
    ids = (f"new-{number}" if taken else str(number) for number in numbers(1))
    return (id_ for id_ in ids if id_ not in taken)


def originals(rows: Sequence[Submission]) -> list[Submission]:
    """For each row, the first with the same text and ticked side, whatever its capitals and final stop."""
    firsts: dict[tuple[str, str | None], Submission] = {}
    return [firsts.setdefault((row.text.casefold().rstrip(" .!"), row.ticked), row) for row in rows]
