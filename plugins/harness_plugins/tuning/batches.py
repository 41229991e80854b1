"""Training batches."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

_BATCHES_IN_A_POOL = 12


def shuffled_batches(
    examples: Sequence[T], size: int, length: Callable[[T], int], shuffler: random.Random
) -> list[list[T]]:
    """Random batches of examples that are alike in length, so that little is spent on padding."""
    order, pool = shuffler.sample(examples, len(examples)), size * _BATCHES_IN_A_POOL
    for start in range(0, len(order), pool):
        order[start : start + pool] = sorted(order[start : start + pool], key=length)
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    shuffler.shuffle(batches)
    return batches
