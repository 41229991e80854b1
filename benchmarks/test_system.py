"""Latency, throughput, cold start and memory of `--system`."""

import json
import subprocess
import sys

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


def test_latency(harness_benchmark, note, work, system, precision):
    latency = harness_benchmark(**work.subject(system, precision), rounds=60)
    note(f"{system} {precision}, one item, median ms", latency["median"])
    note(f"{system} {precision}, one item, 95th percentile ms", latency["p95"])


@pytest.mark.parametrize("size", [8, 32, 128])
@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_throughput(benchmark, note, work, system, precision, size):
    subject = work.subject(system, precision)
    figures = benchmark.pedantic(lambda: harness.bench(**subject, batch=size, seconds=0))
    note(f"{system} {precision}, items in calls of {size}, per second", figures["items_per_second"])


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
