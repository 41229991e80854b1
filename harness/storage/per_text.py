"""Results that are dear to work out, kept for each text as they arrive."""

import inspect
import io
import json
import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from harness.api.progress import progress
from harness.storage.cache import can_cache, locked
from harness.storage.hashing import digest

Compute = Callable[[Sequence[str]], Iterable[Any]]
IsFinal = Callable[[str, Any], bool]
"""Whether a text's result is one to keep. Any other is worked out again next time."""

_SECONDS_AT_RISK = 1
_SECONDS_TO_FINISH = 2


def stored_per_text(
    key: str | None, texts: Sequence[str], compute: Compute, workers: int | None, is_final: IsFinal
) -> list[Any]:
    """They are JSON Lines. A line that is damaged is worked out again. Without a key, none is kept."""
    names, found, writing = {text: digest(text)[:32] for text in texts}, {}, threading.Lock()
    with _opened(key) as file:
        file.seek(0)
        wanted = {name: text for text, name in names.items()}
        for line in (line for line in file if line[2:34] in wanted):
            with suppress(ValueError):
                name, value, check = json.loads(line)
                if check == digest(value)[:8] and is_final(wanted[name], value):
                    found[name] = value

        def keep(batch: Sequence[str]) -> None:
            for text, value in zip(batch, compute(batch), strict=True):
                found[names[text]] = value = json.loads(json.dumps(value))
                if not is_final(text, value):
                    continue
                with writing:
                    file.write("\n" + json.dumps([names[text], value, digest(value)[:8]]))
                    file.flush()

        missing = [text for text, name in names.items() if name not in found]
        if workers:
            _in_threads(keep, missing, workers)
        elif inspect.isgeneratorfunction(compute):
            keep(missing)
        else:
            _in_growing_batches(keep, missing)
    return [found[names[text]] for text in texts]


@contextmanager
def _opened(key: str | None) -> Iterator[TextIO]:
    if key is None or not can_cache("texts", key):
        yield io.StringIO()
        return
    with (
        locked("texts", key) as place,
        place.with_suffix(".jsonl").open("a+", encoding="ascii", errors="replace") as file,
    ):
        yield file


def _in_growing_batches(keep: Callable[[Sequence[str]], None], texts: Sequence[str]) -> None:
    """A failure loses the batch that it strikes, so batches grow only while they are quick or that pays."""
    done, size, last_rate = 0, 1, math.inf
    while done < len(texts):
        started = time.monotonic()
        keep(texts[done : done + size])
        done += size
        rate = (seconds := time.monotonic() - started) / size
        size, last_rate = size * (2 if seconds < _SECONDS_AT_RISK or rate < 0.75 * last_rate else 1), rate


def _in_threads(keep: Callable[[Sequence[str]], None], texts: Sequence[str], workers: int) -> None:
    """After a failure no text is begun, and those under way are finished. After Ctrl-C they get a moment."""
    waiting, outcomes = deque(texts), queue.SimpleQueue[BaseException | None]()

    def work() -> None:
        while True:
            try:
                text = waiting.popleft()
            except IndexError:
                return
            try:
                keep([text])
                outcomes.put(None)
            except BaseException as error:
                waiting.clear()
                outcomes.put(error)

    # A pool's threads are waited for at the exit, however long an endpoint hangs.
    threads = [threading.Thread(target=work, daemon=True) for _ in texts[:workers]]
    try:
        for thread in threads:
            thread.start()
        for _ in progress(texts, "Waiting for answers"):
            if error := outcomes.get():
                for thread in threads:
                    thread.join()
                raise error
    finally:
        waiting.clear()
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(deadline - time.monotonic(), 0))
