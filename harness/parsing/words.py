"""What a parser that reads words, and not an encoder's tokens, knows of each word."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Words:
    text: str
    offsets: NDArray[np.integer]
    """(words, 2)"""

    def forms(self) -> dict[str, list[str]]:
        """The `words` in lower case, and their `shapes`, which stand in for parts of speech."""
        words = [self.text[start:end] for start, end in self.offsets]
        return {"words": [word.lower() for word in words], "shapes": [_shape(word) for word in words]}

    def indices(self, vocabulary: Mapping[str, Mapping[str, int]]) -> dict[str, NDArray[np.int64]]:
        """Those of the `forms` that the vocabulary has a table for, as indices. An unknown one is 0."""
        forms = self.forms()
        return {
            kind: np.array([table.get(form, 0) for form in forms[kind]], dtype=np.int64)
            for kind, table in vocabulary.items()
        }

    def pieces(self, token_offsets: NDArray[np.integer]) -> NDArray[np.int64]:
        """(words, 2): the half-open range of an encoder's tokens that overlap each word. It may be empty."""
        tokens = np.flatnonzero(token_offsets[:, 1] > 0)
        first = np.searchsorted(token_offsets[tokens, 1], self.offsets[:, 0], side="right")
        end = np.searchsorted(token_offsets[tokens, 0], self.offsets[:, 1], side="left")
        ranges, overlaps = np.zeros(self.offsets.shape, dtype=np.int64), first < end
        ranges[overlaps] = np.c_[tokens[first[overlaps]], tokens[end[overlaps] - 1] + 1]
        return ranges


def _shape(word: str) -> str:
    """Its case and its last two characters, with all digits alike."""
    return ("X" if word[:1].isupper() else "x") + re.sub(r"\d", "0", word.lower()[-2:])
