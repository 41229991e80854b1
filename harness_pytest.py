"""The pytest plugin. Every test run in the environment loads it, so it imports nothing until it is used."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest


@pytest.fixture
def harness_benchmark(request: pytest.FixtureRequest) -> Callable[..., dict[str, Any]]:
    """Times a system on one item under pytest-benchmark, with a new input in each of `rounds`.

    It takes `sentences`, `settings`, `device` and `precision` as `harness.bench` does, and gives the latency
    in milliseconds, as `median` and `p95`.
    """
    from harness.commands.bench import Timed, latency_figures

    try:
        benchmark = request.getfixturevalue("benchmark")
    except pytest.FixtureLookupError:
        pytest.fail("harness_benchmark needs pytest-benchmark. Run `pip install pytest-benchmark`.", False)

    def run(system: str | Path, *, rounds: int = 30, **options: Any) -> dict[str, Any]:
        timed, seconds = Timed(system, **options), []
        benchmark.extra_info.update(timed.describe())
        # Timed here too, since pytest-benchmark keeps no times when it is disabled, as under xdist.
        benchmark.pedantic(
            lambda texts: seconds.append(timed.seconds(texts)),
            setup=lambda: ((timed.texts(1),), {}),
            rounds=rounds,
        )
        return latency_figures(seconds)

    return run
