"""The distinct arguments of a file. For a second query, what was worked out for each row is read back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.storage.cache import cached_array
from harness.storage.hashing import code_digest, digest
from harness.texts import cleaning
from harness.texts.screening import screen


@dataclass(frozen=True)
class Collection:
    given: Sequence[str]
    """Each row's text, as it stands in the file."""

    def __len__(self) -> int:
        return len(self.first_rows)

    def text(self, number: int) -> str:
        return cleaning.clean_text(self.given[self.first_rows[number]])

    def rows(self, number: int) -> list[int]:
        """All that have this text."""
        order, starts = self._by_text
        return [*order[starts[number] : starts[number + 1]].tolist()]

    @cached_property
    def texts(self) -> list[str]:
        return [*map(self.text, range(len(self)))]

    @cached_property
    def key(self) -> str:
        return digest(self.given, code_digest(Path(cleaning.__file__).parent))

    @cached_property
    def first_rows(self) -> list[int]:
        order, starts = self._by_text
        return [*order[starts[:-1]].tolist()]

    @cached_property
    def _by_text(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        numbers = cached_array("searched", self.key, self._numbers)
        order = np.argsort(numbers, kind="stable")
        return order, np.searchsorted(numbers[order], np.arange(numbers.max(initial=-1) + 2))

    def _numbers(self) -> list[int]:
        """Each row's text among the distinct ones, or -1 for an empty text or a placeholder."""
        cleaned = [*map(cleaning.clean_text, self.given)]
        arguments = (text for text in dict.fromkeys(cleaned) if not screen(text))
        numbers = {text: number for number, text in enumerate(arguments)}
        return [numbers.get(text, -1) for text in cleaned]
