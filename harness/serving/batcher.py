"""Merging concurrent requests into batches, which one thread works through in order."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

Work = Callable[[Sequence[Any]], Any]
"""Takes items, and gives a sequence with a result for each."""

# Clients that were just answered ask again within moments, and a batch is far cheaper with them in it.
_PAUSE, _MOST_PAUSES = 0.003, 8
_BATCH_CHARACTERS = 150_000


class QueueFullError(Exception):
    pass


@dataclass(eq=False)
class _Request:
    work: Work
    items: Sequence[Any]
    characters: int
    answer: asyncio.Future[Sequence[Any]]


class Batcher:
    """The models already use every core, so a second thread would only make each batch slower."""

    def __init__(self, most_waiting: int, on_batch: Callable[[int], None]) -> None:
        self.waiting: deque[_Request] = deque()
        self._most_waiting, self._on_batch = most_waiting, on_batch
        self._thread = ThreadPoolExecutor(1)
        self._worker: asyncio.Task[None] | None = None

    async def submit(self, work: Work, items: Sequence[Any], characters: int) -> Sequence[Any]:
        if len(self.waiting) >= self._most_waiting:
            raise QueueFullError
        request = _Request(work, items, characters, asyncio.get_running_loop().create_future())
        self.waiting.append(request)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work_through())
        try:
            return await asyncio.shield(request.answer)
        finally:
            # Its client has gone.
            if not request.answer.done() and request in self.waiting:
                self.waiting.remove(request)

    async def _work_through(self) -> None:
        while self.waiting:
            for _ in range(_MOST_PAUSES):
                before = len(self.waiting)
                await asyncio.sleep(_PAUSE)
                if len(self.waiting) == before:
                    break
            if self.waiting:
                await self._answer(self._take())

    def _take(self) -> list[_Request]:
        """The oldest request, and as many with the same work as fit."""
        batch = [self.waiting.popleft()]
        room = _BATCH_CHARACTERS - batch[0].characters
        for _ in range(len(self.waiting)):
            request = self.waiting.popleft()
            if request.work == batch[0].work and request.characters <= room:
                batch.append(request)
                room -= request.characters
            else:
                self.waiting.append(request)
        return batch

    async def _answer(self, batch: Sequence[_Request]) -> None:
        items = [item for request in batch for item in request.items]
        self._on_batch(len(batch))
        try:
            results = await asyncio.get_running_loop().run_in_executor(self._thread, batch[0].work, items)
        except Exception as error:
            if len(batch) == 1:
                batch[0].answer.set_exception(error)
            else:
                # One request's fault must not reach the others.
                for request in batch:
                    await self._answer([request])
            return
        start = 0
        for request in batch:
            request.answer.set_result(results[start : (start := start + len(request.items))])
