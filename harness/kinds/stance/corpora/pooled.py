"""All the stances that shipped weights may learn from, in one corpus."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness.kinds.stance.corpora.arc import ARC, DebateComment, read_arc
from harness.kinds.stance.corpora.argkp import ARGKP, read_argkp
from harness.kinds.stance.corpora.convarg import CONVARG, read_convarg
from harness.kinds.stance.corpora.perspectrum import NEAR_ARGKP_TEST, PERSPECTRUM, read_perspectrum
from harness.kinds.stance.protocols import LabelledStance, stance_hash
from harness.texts.cleaning import clean_text

_TESTED_ELSEWHERE = re.compile(
    r"cannabis|marijuana|obama|\bgays?\b|homosexual|lesbian|lgbt|same.sex|marri|marry|polygam|abortion|pledge",
    re.IGNORECASE,
)


def is_tested_elsewhere(topic: str) -> bool:
    """The test sets of real comments are on these subjects, which must be new to a model."""
    return bool(_TESTED_ELSEWHERE.search(topic))


def comments_to_train_on(data: Path | None) -> list[LabelledStance]:
    """Real comments, their summaries, and every other short argument, since those repeat each other."""
    perspectives = read_perspectrum(PERSPECTRUM.locate(data), without=NEAR_ARGKP_TEST)
    held_out = {*map(stance_hash, perspectives["dev"] + perspectives["test"])}
    examples = [
        *_from_debates(read_arc(ARC.locate(data))["train"]),
        *read_convarg(CONVARG.locate(data)),
        *[*read_argkp(ARGKP.locate(data))["train"].arguments.values()][::2],
        *(example for example in perspectives["train"][::2] if stance_hash(example) not in held_out),
    ]
    return [replace(e, text=clean_text(e.text)) for e in examples if not is_tested_elsewhere(e.topic)]


def _from_debates(comments: Sequence[DebateComment]) -> Iterator[LabelledStance]:
    """A summary, and a comment that takes no side, are each set against one claim, by turns."""
    for number, comment in enumerate(comments):
        if not any(map(is_tested_elsewhere, comment.claims)):
            stances = comment.stances()
            yield from stances if comment.supported else [stances[number % 2]]
            if comment.summary:
                yield replace(stances[number % 2], text=comment.summary)
