"""A comment to parse, checked against the limits, with any spans that the user gave."""

import json
from dataclasses import dataclass
from operator import index
from typing import Any

from harness.api.argument_graphs import ArgumentGraph, Proposition
from harness.api.errors import UsageError
from harness.parsing.boundaries import MOST_PROPOSITIONS, sentences


@dataclass(frozen=True)
class Comment:
    text: str
    given: ArgumentGraph | None = None
    """With the user's own spans."""


def checked_comment(text: str, spans: Any, place: str) -> Comment:
    """`spans` is a list of `[start, end]` or of objects with those fields, or that list as JSON."""
    is_blank = not spans.strip() if isinstance(spans, str) else spans is None
    given = None if is_blank else ArgumentGraph("", text, _propositions(text, spans, place))
    if (count := len((given or sentences(text)).propositions)) > MOST_PROPOSITIONS:
        raise UsageError(
            f"{place} has {count:,} {'spans' if given else 'sentences'}, and the limit is "
            f"{MOST_PROPOSITIONS}. Split it."
        )
    return Comment(text, given)


def _propositions(text: str, spans: Any, place: str) -> tuple[Proposition, ...]:
    try:
        listed = json.loads(spans) if isinstance(spans, str) else spans
        pairs = [(span["start"], span["end"]) if isinstance(span, dict) else span for span in listed]
        found = tuple(Proposition(index(start), index(end)) for start, end in pairs)
    except (KeyError, TypeError, ValueError, RecursionError):
        raise UsageError(f"{place}: spans must be a list such as [[0, 20], [21, 58]].") from None
    for span, given in zip(found, listed, strict=True):
        if not 0 <= span.start < span.end <= len(text):
            raise UsageError(
                f"{place}: the span ({span.start}, {span.end}) is empty, "
                f"or outside the text's {len(text)} characters."
            )
        if isinstance(given, dict) and given.get("text") not in (None, text[span.start : span.end]):
            raise UsageError(
                f"{place}: the span ({span.start}, {span.end}) does not hold the text it quotes."
            )
    return found
