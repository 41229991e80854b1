"""Latency, throughput, cold start and memory of `--system`."""

import json
import subprocess
import sys

import numpy as np
import pytest

import harness

FIRST_RESULT = """
import json, resource, sys
import harness
bundle, texts = harness.load(sys.argv[1]), json.load(sys.stdin)
if bundle.kind == "similarity":
    bundle.score(zip(texts, texts[::-1]))
elif bundle.kind == "compression":
    bundle.compress(texts)
else:
    bundle.predict([harness.ArgumentGraph("", each, (harness.Proposition(0, len(each)),)) for each in texts])
if sys.platform == "linux":
    # There, getrusage would count what the parent held when it forked.
    print(1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]))
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def test_latency(benchmark, note, work, system, precision):
    call, items = work.subject(system, precision)
    # Each item once, so that no cache can answer.
    unseen = iter(items)
    assert len(benchmark.pedantic(lambda: call([next(unseen)]), rounds=min(60, len(items)))) == 1
    if benchmark.enabled:
        for name, share in (("median", 50), ("95th percentile", 95)):
            note(
                f"{system} {precision}, one item, {name} ms",
                1000 * np.percentile(benchmark.stats["data"], share),
            )


@pytest.mark.parametrize("size", [8, 32, 128])
@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_throughput(rate, work, system, precision, size):
    call, items = work.subject(system, precision)
    items = items[:128]

    def run():
        return [each for start in range(0, len(items), size) for each in call(items[start : start + size])]

    assert len(rate(f"{system} {precision}, items in calls of {size}", run, len(items), once=True)) == len(
        items
    )


@pytest.fixture
def new_process(work, system, precision):
    try:
        folder = work.bundle(system, precision)
    except harness.UsageError as error:
        pytest.skip(str(error))
    command = [sys.executable, "-c", FIRST_RESULT, folder]
    return lambda texts: int(subprocess.check_output(command, input=json.dumps(texts), text=True))


def test_cold_start(benchmark, note, new_process, work, system, precision):
    assert benchmark.pedantic(new_process, (work.sentences[:2],), rounds=3)
    if benchmark.enabled:
        note(f"{system} {precision}, seconds to the first result", benchmark.stats["median"])


def test_peak_memory(benchmark, note, new_process, work, system, precision):
    note(f"{system} {precision}, peak GB", benchmark.pedantic(new_process, (work.sentences[:128],)) / 1e9)
