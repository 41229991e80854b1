"""More stance examples from the labelled ones, so that a model has to read the claim as well as the text."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from harness import LabelledStance
from harness_plugins.stance.remarks import REMARKS

_OPPOSITE = {"pro": "con", "con": "pro", "neutral": "neutral"}
_PROPOSAL = re.compile(
    r"We should (?:(?P<against>abandon|abolish|ban|close|end|prohibit)"
    r"|adopt|introduce|legalize|subsidize) (.+)"
)
# Model-written.
_FOR = (
    *("We should allow {}", "We should keep {}", "{} should be encouraged", "{} should be legal"),
    *("{} does more good than harm", "We need more {}", "This house supports {}", "{} is a good thing"),
)
_AGAINST = (
    *("We should ban {}", "We should get rid of {}", "{} should be limited", "{} must be stopped"),
    *("{} does more harm than good", "We would be better off without {}", "{} is wrong"),
    "This house would abolish {}",
)
_BANNING = "(?:abandoning|abolishing|banning|closing|ending|prohibiting|a ban on) "
_AUXILIARY = re.compile(r"\b(should|must|is|are|was|were|would|will)\b( not\b)?", re.IGNORECASE)
_WORD = re.compile(r"\w{5,}")

_UNNAMED, _REWORDED, _NEGATED, _OFF_TOPIC, _REMARKS, _JOINED = 0.7, 0.5, 0.15, 0.12, 0.05, 0.06
"""Shares of the examples."""
_SHORT_TEXT, _LONG_OFF_TOPIC = 200, 0.04
"""In characters, and a share of the longer texts."""


def augmented(examples: Sequence[LabelledStance], generator: random.Random) -> list[LabelledStance]:
    """Each example, perhaps under another wording of its claim. Then off-topic, terse and long texts."""
    by_side: dict[tuple[str, str], list[str]] = {}
    for example in examples:
        by_side.setdefault((example.topic, example.stance), []).append(example.text)
    added = []
    for example in examples:
        other = generator.choice(examples)
        if generator.random() < _OFF_TOPIC and not _subject(other.topic) & _subject(example.topic):
            added.append(LabelledStance(other.text, example.topic, "neutral"))
        if generator.random() < _REMARKS:
            remark, stance = generator.choice(REMARKS)
            added.append(LabelledStance(remark, example.topic, stance))
        if generator.random() < _JOINED:
            # A comment gives several reasons, and may stray.
            parts = [example.text, generator.choice(by_side[example.topic, example.stance])]
            parts += [other.text] if other.topic != example.topic and generator.random() < 0.5 else []
            shuffled = generator.sample(parts, len(parts))
            added.append(replace(example, text=" ".join(f"{part.rstrip('.')}." for part in shuffled)))
    return [_varied(example, generator) for example in (*examples, *added)]


def with_strays(examples: Sequence[LabelledStance], generator: random.Random) -> list[LabelledStance]:
    """The short texts augmented, and the long ones as they are. A few of those stray into another topic."""
    short = [example for example in examples if len(example.text) <= _SHORT_TEXT]
    long = [example for example in examples if len(example.text) > _SHORT_TEXT]
    strays = []
    for example in generator.sample(long, round(_LONG_OFF_TOPIC * len(long))):
        topic = generator.choice(examples).topic
        if not _subject(topic) & _subject(f"{example.topic} {example.text}"):
            strays.append(LabelledStance(example.text, topic, "neutral"))
    return [*augmented(short, generator), *long, *strays]


def _varied(example: LabelledStance, generator: random.Random) -> LabelledStance:
    text, topic, is_reversed = example.text, example.topic, False
    proposal = _PROPOSAL.fullmatch(topic)
    if proposal and example.stance != "neutral" and generator.random() < _UNNAMED:
        text = _unnamed(text, proposal[2], generator.choice(("this", "it")), is_ban=bool(proposal["against"]))
    if text != example.text:
        topic = generator.choice(_FOR).format(proposal[2]) if proposal and not proposal["against"] else topic
    elif proposal and generator.random() < _REWORDED:
        wording = generator.choice(_FOR + _AGAINST)
        topic, is_reversed = wording.format(proposal[2]), (wording in _AGAINST) != bool(proposal["against"])
    elif len(_AUXILIARY.findall(topic)) == 1 and generator.random() < _NEGATED:
        topic, is_reversed = _AUXILIARY.sub(lambda verb: verb[1] + ("" if verb[2] else " not"), topic), True
    stance = _OPPOSITE[example.stance] if is_reversed else example.stance
    return LabelledStance(text, topic[:1].upper() + topic[1:], stance)


def _unnamed(text: str, subject: str, pronoun: str, *, is_ban: bool) -> str:
    """With a pronoun for the proposal, as people write under a question that they have just read."""
    deed = _BANNING if is_ban else r"(?:\w+ing )?"
    return re.sub(rf"^{deed}{re.escape(subject)}\b", pronoun, text, flags=re.IGNORECASE)


def _subject(topic: str) -> set[str]:
    return {topic, *_WORD.findall(topic.lower())} - {"should"}
