from types import SimpleNamespace

import pytest

from harness import HarnessError
from harness.runtime.batching import in_batches

LENGTHS = [3, 9, 9, 4, 30, 2, 9, 17] * 5
# In the words of ONNX Runtime's arena.
EXHAUSTED = RuntimeError(
    "BFCArena::AllocateRawInternal Failed to allocate memory for requested buffer of size 9"
)


def device_with_room_for(tokens):
    def work(batch):
        if len(batch) * max(LENGTHS[index] for index in batch) > tokens:
            raise EXHAUSTED
        return [-index for index in batch]

    return SimpleNamespace(device="cuda", pads=True, batch_tokens=4096), work


def test_batches_are_halved_until_they_fit(caplog):
    graph, work = device_with_room_for(70)
    assert in_batches(graph, LENGTHS, work) == [-index for index in range(len(LENGTHS))]
    assert 30 <= graph.batch_tokens <= 2 * 70
    assert 1 <= caplog.text.count("Out of memory") <= 5


def test_a_text_that_never_fits_is_an_error_and_other_faults_are_not_retried():
    graph, work = device_with_room_for(20)
    with pytest.raises(HarnessError, match="no memory for even one text"):
        in_batches(graph, LENGTHS, work)
    with pytest.raises(ZeroDivisionError):
        in_batches(graph, LENGTHS, lambda batch: 1 / 0)
