"""Training batches."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

_BATCHES_IN_A_POOL = 12


def in_groups(examples: Sequence[T], size: int) -> list[list[T]]:
    return [list(examples[start : start + size]) for start in range(0, len(examples), size)]


def random_batches(examples: Sequence[T], size: int, epochs: int, seed: int) -> list[list[T]]:
    """The batches of all epochs, with the examples shuffled anew for every epoch."""
    shuffler = random.Random(seed)
    orders = [shuffler.sample(examples, len(examples)) for _ in range(epochs)]
    return [batch for order in orders for batch in in_groups(order, size)]


def bucketed_batches(
    examples: Sequence[T], size: int, length: Callable[[T], int], shuffler: random.Random
) -> list[list[T]]:
    """One epoch's batches, of examples that are alike in length, so that little is spent on padding."""
    order, pool = shuffler.sample(examples, len(examples)), size * _BATCHES_IN_A_POOL
    for start in range(0, len(order), pool):
        order[start : start + pool] = sorted(order[start : start + pool], key=length)
    batches = in_groups(order, size)
    shuffler.shuffle(batches)
    return batches
