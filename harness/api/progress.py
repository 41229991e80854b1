"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 30

_this_thread = threading.local()


@contextmanager
def between_steps(callback: Callable[[], None]) -> Iterator[None]:
    """Within the block, `progress` shows nothing on this thread, and calls this before each item."""
    outer, _this_thread.callback = getattr(_this_thread, "callback", None), callback
    try:
        yield
    finally:
        _this_thread.callback = outer


def progress(items: Sequence[T], description: str) -> Iterator[T]:
    """Iterate over `items`, showing how far along the work is if it takes long."""
    if callback := getattr(_this_thread, "callback", None):
        for item in items:
            callback()
            yield item
        return
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, desc=description, leave=False, delay=1)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            log.info("%s: %d%%", description, 100 * done / len(items))
            last_line = time.monotonic()
        yield item
