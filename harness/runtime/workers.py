"""A batch on each core at once. That is faster than sharing out each small operator of one batch."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from harness.api.progress import progress

T = TypeVar("T")

# Each lane holds a batch's activations, and a container may see far more cores than it has memory for.
_MOST_LANES = 16
# Less work would not repay opening a second session.
_LEAST_TOKENS = 512

_this_thread = threading.local()


def thread_limit() -> int | None:
    """From the variable that torch and NumPy obey, and ONNX Runtime ignores."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    return (int(threads) or None) if threads.isdecimal() else None


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return thread_limit() or allowed or 1


def lane_count(batch_tokens: Sequence[int]) -> int:
    """One for each core, if batches of these sizes keep them all busy. Otherwise 1."""
    cores = usable_cores()
    enough = max(_LEAST_TOKENS, 2 * cores * max(batch_tokens, default=0))
    return cores if cores <= _MOST_LANES and sum(batch_tokens) >= enough else 1


def in_lane() -> bool:
    return hasattr(_this_thread, "is_lane")


def run_in_lanes(work: Callable[[T], None], items: Sequence[T], lanes: int, description: str) -> None:
    if lanes == 1:
        for item in progress(items, description):
            work(item)
        return
    pool = ThreadPoolExecutor(lanes, initializer=setattr, initargs=(_this_thread, "is_lane", True))
    try:
        for future in progress([pool.submit(work, item) for item in items], description):
            future.result()
    finally:
        # After an error or Ctrl-C, only the batches in hand are waited for.
        pool.shutdown(cancel_futures=True)
