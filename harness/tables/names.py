"""What people call their columns."""

import re

_STEMS = ("sentence", "text", "argument", "arg", "comment", "sent", "question", "statement", "s", "")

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
    "regressionlabel",
)
KNOWN = frozenset({*TEXT, *(name for pair in PAIRS for name in pair), *TOPIC, *LABEL, "id"})


def normal(name: str) -> str:
    """So that `Sentence 1` and `sentence_1` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()
