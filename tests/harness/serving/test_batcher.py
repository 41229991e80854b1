"""The order in which work is done. Events, and not the clock, hold the thread."""

import asyncio
import random
import sys
import threading
import time

import pytest

import harness
from harness.engine.registry import Registry
from harness.serving import batcher
from harness.serving.batcher import Batcher, Queued, Work

LONG = 5_000 * "x"


@pytest.fixture(autouse=True)
def least_batches(monkeypatch):
    """As if every system were slow."""
    monkeypatch.setattr(batcher, "_BATCH_SECONDS", 0)


def play(scenario):
    async def main():
        shared = Batcher(256, lambda _: None)

        def submit(work, items):
            return asyncio.ensure_future(shared.submit(Queued(work, items)))

        return await asyncio.wait_for(scenario(submit), 60)

    return asyncio.run(main())


def test_sliced_and_merged_requests_each_get_their_own_results_in_order():
    generator, batches = random.Random(0), []
    requests = [
        [
            f"{number} {index} {generator.choice([1, 30, 2000]) * 'x'}"
            for index in range(generator.randrange(9))
        ]
        for number in range(40)
    ]

    def recorded(change):
        return Work(lambda items: batches.append(items) or [*map(change, harness.progress(items, ""))], True)

    changes = [str.upper, len]
    works = [*map(recorded, changes)]
    results = play(lambda submit: asyncio.gather(*(submit(works[n % 2], r) for n, r in enumerate(requests))))
    assert results == [[*map(changes[n % 2], items)] for n, items in enumerate(requests)]
    assert sorted(item for batch in batches for item in batch) == sorted(item for r in requests for item in r)
    assert all(len(batch) == 1 or sum(map(len, batch)) <= 4_000 for batch in batches)
    slices = [[item for item in batch if item.split()[0] == batch[0].split()[0]] for batch in batches]
    assert all(len(items) == 1 or sum(map(len, items)) <= 1_000 for items in slices)
    assert any(len({item.split()[0] for item in batch}) > 1 for batch in batches)


ROUTES = [route for kind in Registry().kinds.values() for route in kind.routes()]


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.path)
def test_a_routes_long_text_counts_as_much_work(route):
    def lengthened(value):
        if isinstance(value, dict):
            return {key: lengthened(each) for key, each in value.items()}
        return [*map(lengthened, value)] if isinstance(value, list | tuple) else value + 1_000 * " word"

    items = route.items(route.request.model_validate(lengthened(dict(route.example))))
    assert Queued(Work(list, True), items).characters() > 5_000


def test_a_small_request_passes_a_queue_of_large_ones_which_take_turns():
    order, all_queued = [], threading.Event()

    def answer(items):
        all_queued.wait()
        order.extend(item[0] for item in items)
        return items

    async def scenario(submit):
        work = Work(answer, True)
        pending = [*(submit(work, 3 * [name + LONG]) for name in "abcdef"), submit(work, ["!"])]
        await asyncio.sleep(0)
        all_queued.set()
        await asyncio.gather(*pending)

    play(scenario)
    assert order.index("!") <= 1
    # One after another, five requests of three items would come before the last.
    assert order.index("f") <= 12


def test_a_long_item_gives_way_between_its_steps_and_stops_once_its_client_has_left():
    started, threads, stopped = threading.Event(), set(), threading.Event()

    def answer(items):
        threads.add(threading.get_ident())
        if items != [LONG]:
            return items
        try:
            for _ in harness.progress(range(60_000), "Encoding"):
                started.set()
                time.sleep(0.001)
        finally:
            stopped.set()
        return items

    async def scenario(submit):
        work = Work(answer, True)
        large = submit(work, [LONG, LONG])
        await asyncio.to_thread(started.wait)
        assert await submit(work, ["small"]) == ["small"]
        assert not stopped.is_set()
        large.cancel()
        await asyncio.to_thread(stopped.wait)
        started.clear()
        assert await submit(work, [2 * LONG]) == [2 * LONG]

    play(scenario)
    assert (len(threads), started.is_set()) == (1, False)


def test_a_system_that_reads_the_whole_request_is_never_sliced_or_merged():
    work = Work(lambda items: [len(items)] * len(items), False)
    results = play(lambda submit: asyncio.gather(*(submit(work, items) for items in (3 * [LONG], "ab", "c"))))
    assert results == [[3, 3, 3], [2, 2], [1]]


@pytest.mark.parametrize("answer", [lambda _: [], lambda _: 1 / 0, lambda _: sys.exit(1)])
def test_a_faulty_system_fails_its_request_and_not_the_next(answer):
    async def scenario(submit):
        with pytest.raises((ValueError, ZeroDivisionError, RuntimeError)):
            await submit(Work(answer, True), ["a"])
        return await submit(Work(list, True), ["b"])

    assert play(scenario) == ["b"]
