"""Pairs as users give them, and as they are recognised again."""

from harness.api.examples import LabelledPair, Pair
from harness.storage.hashing import Case, digest
from harness.tables.topics import clean_topic
from harness.texts.cleaning import clean_text


def clean_pair(first: str, second: str, *topics: str | None) -> Pair:
    """With clean texts, and the first of the topics that is not blank."""
    return Pair(clean_text(first), clean_text(second), clean_topic(*topics))


def texts_of(pair: Pair) -> tuple[str, str]:
    return pair.first, pair.second


def pair_hash(example: LabelledPair, case: Case = str.casefold) -> str:
    """The same in any file, whichever text comes first."""
    return digest(sorted(" ".join(case(text).split()) for text in texts_of(example.pair)))[:12]
