"""Pairs as users give them, and as they are recognised again."""

from collections import Counter
from collections.abc import Sequence

from harness.api.examples import LabelledPair, Pair
from harness.storage.hashing import digest
from harness.tables import names
from harness.tables.columns import find_column
from harness.tables.table import Table
from harness.texts.cleaning import clean_text


def clean_pair(first: str, second: str, *topics: str | None) -> Pair:
    """With clean texts, and the first of the topics that is not blank."""
    return Pair(clean_text(first), clean_text(second), clean_topic(*topics))


def clean_topic(*topics: str | None) -> str | None:
    return next(filter(None, (clean_text(topic) for topic in topics if topic)), None)


def topic_column(table: Table, text_column: str) -> str | None:
    return None if (found := find_column(table, names.TOPIC)) == text_column else found


def texts_of(pair: Pair) -> tuple[str, str]:
    return pair.first, pair.second


def pair_hash(example: LabelledPair) -> str:
    """The same in any file, whichever text comes first."""
    return digest(sorted(" ".join(text.split()) for text in texts_of(example.pair)))[:12]


def spelt_alike(topics: Sequence[str | None]) -> list[str | None]:
    """Each in its commonest spelling, so that `Buses.` and `buses` are one topic."""

    def plain(topic: str) -> str:
        return topic.casefold().removesuffix(".")

    counts = Counter(filter(None, topics))
    # Of spellings that are as common the plainest wins, wherever it stands in the file.
    ranked = sorted(counts, key=lambda topic: (counts[topic], -len(topic), topic))
    usual = {plain(topic): topic for topic in ranked}
    return [topic and usual[plain(topic)] for topic in topics]
