"""What the systems of one run share, so that each text is encoded once."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Per-text results within a size limit, the least recently used leaving first."""

    def __init__(self, max_bytes: int = 2**30) -> None:
        self._free = max_bytes
        self._results: OrderedDict[tuple[Hashable, str], tuple[Any, int]] = OrderedDict()
        self._objects: dict[Hashable, Any] = {}
        self._seconds: dict[tuple[Hashable, str], float] = {}
        """What each result cost."""
        self._unpaid: dict[tuple[Hashable, str], float] = {}
        self._borrowed = 0.0

    def borrowed_seconds(self) -> float:
        """Since the last call, the cost of the results that were used but had been worked out before it."""
        seconds, self._borrowed, self._unpaid = self._borrowed, 0.0, dict(self._seconds)
        return seconds

    def shared(self, key: Hashable, create: Callable[[], T]) -> T:
        """The run's one object for a key."""
        if key not in self._objects:
            self._objects[key] = create()
        found: T = self._objects[key]
        return found

    def per_text(
        self,
        key: Hashable,
        texts: Sequence[str],
        compute: Callable[[Sequence[str]], Sequence[T]],
        size: Callable[[T], int],
    ) -> list[T]:
        """A result for each text. `compute` is given the distinct texts not yet seen under `key`."""
        found: dict[str, T] = {}
        for text in texts:
            if (key, text) in self._results:
                self._results.move_to_end((key, text))
                found[text] = self._results[key, text][0]
                self._borrowed += self._unpaid.pop((key, text), 0)
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            started, results = time.perf_counter(), compute(missing)
            seconds_per_text = (time.perf_counter() - started) / len(missing)
            for text, result in zip(missing, results, strict=True):
                found[text], self._seconds[key, text] = result, seconds_per_text
                self._keep((key, text), result, size(result))
        return [found[text] for text in texts]

    def forget(self) -> None:
        """Drop the per-text results, and keep the shared objects."""
        self._free += sum(size for _, size in self._results.values())
        self._results.clear()
        self._seconds.clear()

    def _keep(self, key: tuple[Hashable, str], result: object, size: int) -> None:
        self._results[key] = (result, size)
        self._free -= size
        while self._free < 0:
            oldest, (_, freed) = self._results.popitem(last=False)
            del self._seconds[oldest]
            self._free += freed
