"""What people call their columns."""

import re
from collections.abc import Iterable, Sequence

_STEMS = ("sentence", "text", "argument", "arg", "comment", "sent", "question", "statement", "s", "")
ROWS_NAMED = 5

TEXT = (
    *("text", "commentbody", "commenttext", "comment", "argument", "sentence", "body", "response"),
    *("statement", "content", "message", "answer", "feedback", "comments", "arguments", "sentences"),
)
PAIRS = (
    *((stem + one, stem + other) for stem in _STEMS for one, other in ("12", "ab") if stem or one == "a"),
    ("first", "second"),
    ("left", "right"),
)
TOPIC = ("topic", "topicname")
SPANS = ("spans", "propositions")
LABEL = (
    *("label", "similar", "issimilar", "gold", "goldlabel", "grade", "rating", "similarity", "score"),
    *("regressionlabel", "goldscore", "humanscore"),
)
MISSING = ("", "-", "?", "na", "nan", "null", "unknown")
"""What people write where a number or a label is missing."""
_DETAILS = ("id", "name", "timestamp", "date", "author", "respondent")
POINT = ("point", "keypoint", "theme", "points", "keypoints", "themes")
_KNOWN = frozenset({*TEXT, *POINT, *TOPIC, *LABEL, *_DETAILS})


def normal(name: str) -> str:
    """So that `Sentence 1` and `sentence_1` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def listed(names: Sequence[str], most: int = 12) -> str:
    """For a message, which stays short however many and long they are."""
    shown = ", ".join(repr(name if len(name) <= 60 else f"{name[:57]}...") for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown or "(none)"


def rows(numbers: Sequence[int], count: int | None = None) -> str:
    """The first few, for a message. `count` is of all, if `numbers` has only the first."""
    count = count or len(numbers)
    more = f" and {count - ROWS_NAMED:,} more" if count > ROWS_NAMED else ""
    return f"row{'s' * (count > 1)} {', '.join(map(str, numbers[:ROWS_NAMED]))}{more}"


def usual_names(cells: Iterable[str]) -> set[str]:
    """Those among the cells. Half of a pair, such as `A` or `Right`, may as well be an answer."""
    given = set(map(normal, cells))
    return (given & _KNOWN).union(*(pair for pair in PAIRS if given.issuperset(pair)))
