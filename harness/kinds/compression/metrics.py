"""Scoring a compression by the words that it shares with the reference."""

import re
from collections import Counter
from collections.abc import Sequence

from harness.statistics.metrics import f1


def word_counts(compression: str, reference: str) -> tuple[int, int, int]:
    """Words in both, in the compression, and in the reference. Case and punctuation do not count."""
    kept, wanted = (Counter(re.findall(r"\w+", text.lower())) for text in (compression, reference))
    return (kept & wanted).total(), kept.total(), wanted.total()


def word_f1(compressions: Sequence[str], references: Sequence[str]) -> float:
    """The task's primary metric, for a compressor to choose its thresholds by."""
    counts = [word_counts(*texts) for texts in zip(compressions, references, strict=True)]
    return f1(*map(sum, zip(*counts, strict=True)))
