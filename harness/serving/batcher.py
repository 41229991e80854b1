"""Sharing one thread fairly among requests: small ones are merged into batches, and large ones are sliced."""

import asyncio
import math
import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, cycle
from typing import Any

from harness.api.progress import between_steps

# Clients that were just answered ask again within moments, and a batch is far cheaper with them in it.
_PAUSE, _MOST_PAUSES = 0.003, 8
_BATCH_SECONDS = 0.5
# On a slow processor, half a second's texts are too few to keep each core busy with a batch of its own.
_MERGED_SLICES = 4
_LEAST_BATCH_CHARACTERS, _MOST_BATCH_CHARACTERS = 1_000, 150_000


class QueueFullError(Exception):
    pass


class _Abandoned(BaseException):
    """Not an `Exception`, which the system that it unwinds might catch."""


@dataclass(eq=False)
class Work:
    """What one system does for one route."""

    answer: Callable[[Sequence[Any]], Any]
    """Takes items, and gives a sequence with a result for each."""
    is_batch_independent: bool
    """If not, each request is a batch of its own, however large."""
    batch_characters: float = _LEAST_BATCH_CHARACTERS
    """How much it gets through in `_BATCH_SECONDS`, at the speed of its last batch."""


@dataclass(eq=False)
class Queued:
    """A request's items, and the results that it has so far."""

    work: Work
    items: Sequence[Any]
    results: list[Any] = field(default_factory=list)
    answer: Future[Sequence[Any]] = field(default_factory=Future)

    def __post_init__(self) -> None:
        self._ends = [0, *accumulate(len(repr(item)) for item in self.items)]

    def characters(self, count: int | None = None) -> int:
        """Of the next `count` items, or of all that are left."""
        done = len(self.results)
        return self._ends[-1 if count is None else done + count] - self._ends[done]

    def fitting(self, characters: float) -> int:
        """How many of the next items fit."""
        done = len(self.results)
        return bisect_right(self._ends, self._ends[done] + characters, lo=done + 1) - done - 1


Batch = dict[Queued, int]
"""How many of each request's next items."""


class Batcher:
    """The models already use every core, and a plugin need not be thread-safe, so there is one thread."""

    def __init__(self, most_waiting: int, on_batch: Callable[[int], None]) -> None:
        self.waiting: list[Queued] = []
        self._most_waiting, self._on_batch = most_waiting, on_batch
        self._thread, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._is_working = False

    async def submit(self, request: Queued) -> Sequence[Any]:
        """If this is cancelled, as it is when the client leaves, the rest of the work is dropped."""
        if not request.items:
            return []
        with self._lock:
            if len(self.waiting) >= self._most_waiting:
                raise QueueFullError
            self.waiting.append(request)
            if not self._is_working:
                self._is_working = True
                self._thread.submit(self._work_through)
        try:
            return await asyncio.wrap_future(request.answer)
        finally:
            with self._lock, suppress(ValueError):
                request.answer.cancel()
                self.waiting.remove(request)

    def _work_through(self) -> None:
        """Every other batch goes to the smallest request, and the rest go round, so that none starves."""
        for smallest_first in cycle((False, True)):
            for _ in range(_MOST_PAUSES):
                before = len(self.waiting)
                time.sleep(_PAUSE)
                if len(self.waiting) == before:
                    break
            with self._lock:
                if not self.waiting:
                    self._is_working = False
                    return
                queue = sorted(self.waiting, key=Queued.characters) if smallest_first else [*self.waiting]
                batch = self._take(queue)
            self._run(batch)

    def _take(self, queue: Sequence[Queued], room: float = math.inf) -> Batch:
        """A slice of the first request, and any with the same work that fit beside it whole."""
        first, *others = queue
        if not first.work.is_batch_independent:
            batch = {first: len(first.items)}
        else:
            batch = {first: max(1, first.fitting(min(room, first.work.batch_characters)))}
            room = min(room, _MERGED_SLICES * first.work.batch_characters) - first.characters(batch[first])
            for request in others:
                if request.work is first.work and request.characters() <= room:
                    batch[request] = request.fitting(room)
                    room -= request.characters()
        self.waiting = [request for request in self.waiting if request not in batch]
        return batch

    def _run(self, batch: Batch) -> None:
        self._on_batch(len(batch))
        try:
            results = self._results(batch)
        except _Abandoned:
            return
        except BaseException as error:
            (request, *others) = batch
            if others:
                # One request's fault must not reach the others.
                for request, count in batch.items():
                    self._run({request: count})
            elif request.answer.set_running_or_notify_cancel():
                # A plugin's `sys.exit` must not stop the event loop.
                request.answer.set_exception(error if isinstance(error, Exception) else RuntimeError(error))
            return
        start = 0
        with self._lock:
            for request, count in batch.items():
                request.results += results[start : (start := start + count)]
                if len(request.results) < len(request.items):
                    if not request.answer.cancelled():
                        self.waiting.append(request)
                elif request.answer.set_running_or_notify_cancel():
                    request.answer.set_result(request.results)

    def _results(self, batch: Batch) -> list[Any]:
        """One long text can take many seconds, so much smaller requests are answered between its steps."""
        work = next(iter(batch)).work
        items = [
            item for request, count in batch.items() for item in request.items[len(request.results) :][:count]
        ]
        characters = sum(request.characters(count) for request, count in batch.items())
        started = resumed = time.perf_counter()

        def give_way() -> None:
            nonlocal resumed
            if all(request.answer.cancelled() for request in batch):
                raise _Abandoned
            if time.perf_counter() - resumed > _BATCH_SECONDS and self._run_smallest(characters / 2):
                resumed = time.perf_counter()

        with between_steps(give_way):
            results = list(work.answer(items))
        if len(results) != len(items):
            raise ValueError(f"It gave {len(results)} results for {len(items)} items.")
        speed = characters / max(time.perf_counter() - started, 1e-6)
        work.batch_characters = min(
            max(speed * _BATCH_SECONDS, _LEAST_BATCH_CHARACTERS), _MOST_BATCH_CHARACTERS
        )
        return results

    def _run_smallest(self, most_characters: float) -> bool:
        """Whether a request that small was waiting."""
        with self._lock:
            queue = sorted(self.waiting, key=Queued.characters)
            if not queue or queue[0].characters() > most_characters:
                return False
            batch = self._take(queue, most_characters)
        self._run(batch)
        return True
