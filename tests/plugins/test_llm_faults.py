"""What providers send in place of an answer, from a mock on loopback."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import harness
from harness import HarnessError, Pair

pytestmark = pytest.mark.slow

PAIRS = [Pair(f"first {word}", "second", "taxes") for word in ("one", "faulty", "three")]
GOOD = '{"score": 1}'


def chat(endpoint, **settings):
    return harness.build("llm", settings={"llm": {"base_url": endpoint.url, "model": "tiny", **settings}})


def embedder(endpoint, **settings):
    own = {"base_url": endpoint.url, "model": "tiny", **settings}
    return {"system": "llm_embeddings", "settings": {"llm_embeddings": own}}


def reply(content, reason):
    return {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": reason}]}


FAULTS = {
    "invalid prompt": (400, {}, {"error": {"code": "invalid_prompt", "message": "No."}}),
    "too large": (413, {}, {}),
    "no choices": (200, {}, {"choices": []}),
    "filtered": (200, {}, {"choices": [{"finish_reason": "content_filter"}]}),
    "error in a 200": (200, {}, {"error": {"message": "The upstream is down"}}),
    "empty": (200, {}, reply("", "stop")),
    "cut off": (200, {}, reply('{"sco', "length")),
    "not finite": '{"score": NaN}',
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_one_item_costs_that_item_and_is_asked_again(endpoint, caplog, fault):
    endpoint.answer = lambda question: FAULTS[fault] if "faulty" in question else GOOD
    settings = {"llm": {"base_url": endpoint.url, "model": "tiny"}}
    rows = harness.score([vars(pair) for pair in PAIRS], system="llm", settings=settings)
    assert [row["score"] for row in rows] == [1, None, 1]
    assert ("row 2" in caplog.text.lower(), "max_tokens" in caplog.text) == (True, fault == "cut off")

    endpoint.answer, endpoint.requests = lambda _: GOOD, []
    assert (chat(endpoint).score(PAIRS).tolist(), len(endpoint.requests)) == ([1, 1, 1], 1)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((400, {}, {"error": {"param": "temperature", "message": "No."}}), "llm.temperature=none"),
        ((400, {}, {"error": {"param": "max_tokens", "message": "No."}}), "llm.max_tokens=none"),
        (FAULTS["error in a 200"], "The upstream is down"),
    ],
)
def test_a_fault_of_the_whole_endpoint_stops_the_run_with_its_cause(endpoint, answer, message):
    endpoint.answer = lambda _: answer
    with pytest.raises(HarnessError, match=message):
        chat(endpoint).score(PAIRS)


def test_a_strict_schema_is_closed_and_is_sent_only_if_asked_for(endpoint):
    for setting in ("json_schema", "strict"):
        chat(endpoint, **{setting: True}).score(PAIRS[:1])
    loose, strict = (request["response_format"]["json_schema"] for request in endpoint.requests)
    assert ("strict" in loose, strict["strict"], strict["schema"]["additionalProperties"]) == (
        False,
        True,
        False,
    )


@pytest.mark.parametrize("fault", ["refused", "not finite"])
def test_a_text_without_a_vector_costs_its_row_alone(endpoint, fault):
    usual, rows = endpoint.embed, [vars(pair) for pair in PAIRS]

    def embed(texts):
        if fault == "refused" and "first faulty" in texts:
            return FAULTS["invalid prompt"]
        return [[None] * 6 if "faulty" in text else usual([text])[0] for text in texts]

    endpoint.embed = embed
    assert [row["score"] is None for row in harness.score(rows, **embedder(endpoint))] == [False, True, False]
    endpoint.embed = usual
    assert None not in [row["score"] for row in harness.score(rows, **embedder(endpoint))]


def test_a_change_of_width_is_explained_and_can_be_got_past(endpoint):
    rows = [vars(pair) for pair in PAIRS]
    list(harness.score(rows[:1], **embedder(endpoint)))
    endpoint.embed = lambda texts: [[1, 2]] * len(texts)
    with pytest.raises(HarnessError, match=r"of 2 and of 6 numbers.*revision"):
        list(harness.score(rows, **embedder(endpoint)))
    assert [row["score"] for row in harness.score(rows, **embedder(endpoint, revision="2"))] == pytest.approx(
        [1] * 3
    )


def test_a_hung_endpoint_is_named_and_one_ctrl_c_stops(endpoint, request):
    released = threading.Event()
    request.addfinalizer(released.set)
    endpoint.answer = lambda _: released.wait() and GOOD
    Path("in.csv").write_text("first,second\nTax it.,Ban it.\n")
    command = [Path(sys.executable).parent / "harness", "score", "in.csv", "--system", "llm"]
    command += [f"--set=llm.base_url={endpoint.url}", "--set=llm.model=tiny"]

    def take_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=take_ctrl_c) as process:
        try:
            assert any(f"Waiting for {endpoint.url}" in line for line in process.stderr)
            os.kill(process.pid, signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
