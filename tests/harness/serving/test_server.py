"""The server as a real process, on loopback."""

import json
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import jsonschema
import numpy as np
import openai
import pytest
import requests

import harness

pytestmark = pytest.mark.slow

KEY = {"Authorization": "Bearer secret"}
COMMENT = "I was with children. shops should pay. because people suffer."


@pytest.fixture(scope="module")
def url(server, bundles):
    served = [bundles / name for name in ("embedder", "matcher", "tagger", "parser")]
    with server(*served, "--api-key", "secret\n", "--max-body-bytes", 200_000) as (_, address):
        yield address


def post(url, body):
    return requests.post(url, json=body, headers=KEY, timeout=60)


def metric(url, name):
    text = requests.get(f"{url}/metrics", headers=KEY, timeout=60).text
    return float(re.search(rf"^{re.escape(name)} (\S+)", text, re.MULTILINE)[1])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_concurrent_requests_get_the_librarys_answers(url, bundles, sentences):
    pairs = [*pairwise(sentences[:61])]
    jobs = [
        ("similarity", {"pairs": pairs[n : n + 2], "model": "aspect", "topic": "money"})
        for n in range(0, 60, 2)
    ]
    jobs += [("compress", {"texts": [text, ""]}) for text in sentences[:20]]
    jobs += [("parse", {"texts": [COMMENT, {"text": COMMENT, "spans": [[0, 20]]}]})]
    with ThreadPoolExecutor(32) as pool:
        answers = [
            row
            for rows in pool.map(lambda j: post(f"{url}/{j[0]}", j[1]).json()["results"], jobs)
            for row in rows
        ]
    expected = [
        *harness.score(pairs, system=bundles / "matcher", topic="money"),
        *harness.compress(
            [cell for text in sentences[:20] for cell in (text, "")], system=bundles / "tagger"
        ),
        *harness.parse([COMMENT, {"text": COMMENT, "spans": [[0, 20]]}], system=bundles / "parser"),
    ]
    for ours, theirs in zip(answers, expected, strict=True):
        assert ours == {k: pytest.approx(theirs[k], abs=1e-5) if k == "score" else theirs[k] for k in ours}
        assert ours


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}])
def test_the_openai_client_gets_embeddings(url, bundles, options):
    client, texts = openai.OpenAI(base_url=f"{url}/v1", api_key="secret"), ["money", "people often"]
    found = client.embeddings.create(model="reweighted", input=texts, **options)
    expected = harness.load(bundles / "embedder").embed(texts)
    np.testing.assert_allclose([item.embedding for item in found.data], expected, atol=1e-6)
    assert [model.id for model in client.models.list()] == ["reweighted"]
    with pytest.raises(openai.NotFoundError, match="Choose from: reweighted"):
        client.embeddings.create(model=str(bundles / "embedder"), input="money")


def test_only_health_and_the_schema_need_no_key(url):
    paths = ["health", "openapi.json", "info", "metrics"]
    wrong = {"Authorization": "Bearer é"}
    assert [requests.get(f"{url}/{p}", headers=wrong, timeout=60).status_code for p in paths] == [
        200,
        200,
        401,
        401,
    ]
    assert requests.post(f"{url}/compress", json={"texts": []}, timeout=60).status_code == 401
    models = requests.get(f"{url}/info", headers=KEY, timeout=60).json()["models"]
    assert [model["name"] for model in models] == ["reweighted", "aspect", "tagger", "plba_fast"]


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("compress", {"texts": ["x" * 200_000]}, 413, "200,000 bytes"),
        ("compress", {"texts": ["x"] * 257}, 422, "the limit is 256"),
        ("compress", {"texts": ["x" * 100_001]}, 422, "texts.0"),
        ("compress", {"texts": ["\ud83d"]}, 422, "texts.0"),
        ("similarity", {"pairs": [["one"]]}, 422, "pairs.0"),
        ("parse", {"texts": [{"text": "a", "spans": [[0, 2]]}]}, 422, "outside the text"),
        ("parse", {"texts": [1] * 50_000}, 422, "There are 50,000 items"),
        ("parse", {"texts": [{"text": "a", "spans": [[0, "x"]]}]}, 422, "texts.0.spans.0.end: "),
        ("parse", {"texts": [{"text": "a", "spans": [{"start": 0, "end": 1, "text": "b"}]}]}, 422, "quotes"),
        ("v1/embeddings", {"input": [[51, 8], [7]], "model": "ada"}, 422, "check_embedding_ctx_length=False"),
        ("v1/embeddings", {"input": [*range(300)]}, 422, "send texts, not token ids"),
        ("compress", {"texts": [], 5_000 * "x": 1}, 422, "Extra inputs"),
        ("compress", ["a"], 422, "body: "),
        ("v1/embeddings", {"input": ""}, 422, "empty"),
        ("v1/embeddings", {"input": "a", "dimensions": 3}, 422, "dimensions"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(url, route, body, status, message):
    answer = post(f"{url}/{route}", body)
    assert (answer.status_code, message in answer.json()["error"]["message"]) == (status, True)
    assert metric(url, f'harness_requests_total{{route="/{route}",status="{status}"}}') > 0


@pytest.mark.parametrize(
    ("body", "content_type", "status", "message"),
    [
        (b'{"texts": ["a"]}', "text/plain; json", 422, "Content-Type"),
        (b'{"texts": ["a"', "application/json", 422, "not JSON"),
        (b'{"texts": ["\xe9"]}', "application/json", 400, "UTF-8"),
        (50_000 * b"[", "application/json", 400, "nested"),
    ],
)
def test_a_body_that_cannot_be_read_is_refused(url, body, content_type, status, message):
    answer = requests.post(f"{url}/compress", body, headers=KEY | {"Content-Type": content_type}, timeout=60)
    assert (answer.status_code, message in answer.json()["error"]["message"]) == (status, True)


def test_a_slow_body_or_answer_holds_up_no_one_and_half_sent_headers_time_out(server, plugin_file):
    system = plugin_file(
        """
        import pathlib, time, pydantic
        from harness.serving import connection

        connection._SECONDS_FOR_HEADERS = 1

        class Slow(pydantic.BaseModel):
            wait: bool

            def model_post_init(self, _):
                while self.wait and not pathlib.Path("go").exists():
                    pathlib.Path("parsing").touch()
                    time.sleep(0.01)

        class Idle(harness.System):
            kind = "idle"

            def build(self, context):
                return self

        ROUTE = harness.Route(
            path="/slow", summary="", request=Slow, response=Slow, example={"wait": False},
            items=lambda _: [], answer=lambda *_: [], reply=lambda *_: {"wait": False},
        )

        @harness.hookimpl
        def register_kinds(register):
            register("idle", harness.Kind(routes=lambda: [ROUTE]))

        @harness.hookimpl
        def register_systems(register):
            register("idle", Idle())
        """
    )
    with server(system) as (process, url), ThreadPoolExecutor(1) as pool:
        slow = pool.submit(post, f"{url}/slow", {"wait": True})
        until(Path("parsing").exists)
        whole, address = (
            b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n",
            ("127.0.0.1", int(url.rpartition(":")[2])),
        )
        silent, half, second_half = (socket.create_connection(address, 30) for _ in range(3))
        second_half.sendall(whole)
        assert b"200 OK" in second_half.recv(1000)
        for connection in (half, second_half):
            connection.sendall(whole[:-5])
        for connection in (silent, half, second_half):
            with connection, connection.makefile("rb") as until_closed:
                assert b"HTTP" not in until_closed.read()
        Path("go").touch()
        assert slow.result().json() == {"wait": False}
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_the_schema_describes_what_is_sent_and_answered(url):
    schema = requests.get(f"{url}/openapi.json", timeout=60).json()
    (parsed,) = post(f"{url}/parse", {"texts": [COMMENT]}).json()["results"]
    spans = [parsed["propositions"], [[0, 5]]]
    for route, body, status in [
        ("/similarity", {"pairs": [["a", "b"], ["a", "b", "c"], {"first": "a", "second": "b"}]}, "200"),
        ("/parse", {"texts": ["." * 2_000, *({"text": COMMENT, "spans": own} for own in spans)]}, "200"),
        ("/v1/embeddings", {"input": "a"}, "200"),
        ("/v1/embeddings", {"input": [""]}, "4XX"),
    ]:
        described, answer = schema["paths"][route]["post"], post(url + route, body)
        assert (answer.ok, described["security"]) == (status == "200", [{"HTTPBearer": []}])
        assert "422" not in described["responses"]
        for value, part in (
            (body, described["requestBody"]),
            (answer.json(), described["responses"][status]),
        ):
            jsonschema.validate(value, schema | part["content"]["application/json"]["schema"])


def test_a_body_without_a_length_is_bounded_too(url):
    chunks = iter([json.dumps({"texts": ["x" * 200_000]}).encode()])
    assert requests.post(f"{url}/compress", data=chunks, headers=KEY, timeout=60).status_code == 413


def test_a_busy_server_bounds_its_queue_merges_and_finishes_on_sigterm(server, plugin_file):
    system = plugin_file(
        """
        import pathlib, time

        class Gated(harness.System):
            def build(self, context):
                return self

            def score(self, pairs):
                while pairs[0].first == "wait" and not pathlib.Path("go").exists():
                    time.sleep(0.01)
                with open("batches", "a") as file:
                    print(len(pairs), file=file)
                return [np.nan if pair.first == "fault" else len(pair.first) for pair in pairs]

        @harness.hookimpl
        def register_systems(register):
            register("gated", Gated())
        """
    )
    with server(system, "--max-queue", 3) as (process, url), ThreadPoolExecutor(4) as pool:

        def ask(text):
            return post(f"{url}/similarity", {"pairs": [[text, "b"]]})

        pending = [pool.submit(ask, "wait")]
        until(lambda: metric(url, "harness_batch_requests_count") == 1)
        with pytest.raises(requests.Timeout):
            requests.post(f"{url}/similarity", json={"pairs": [["given up", "b"]]}, timeout=(60, 0.2))
        until(lambda: metric(url, "harness_waiting_requests") == 0)
        pending += [pool.submit(ask, text) for text in ("a", "fault", "abc")]
        until(lambda: metric(url, "harness_waiting_requests") == 3)
        assert ask("more").status_code == 429
        assert requests.get(f"{url}/health", timeout=60).json() == {"status": "ok"}
        process.send_signal(signal.SIGTERM)
        until(lambda: is_closed(url))
        Path("go").touch()
        answers = [future.result() for future in pending]
        assert [
            answer.json()["results"][0]["score"] if answer.ok else answer.status_code for answer in answers
        ] == [
            4,
            1,
            500,
            3,
        ]
        assert process.wait(60) == 0
    assert Path("batches").read_text().split()[-5:] == ["1", "3", "1", "1", "1"]


def is_closed(url):
    try:
        requests.get(f"{url}/health", timeout=60)
    except requests.ConnectionError:
        return True
    return False


def test_tfidf_takes_its_idf_from_each_request_alone(server, sentences):
    bodies = [[*pairwise(sentences[start : start + 6])] for start in range(0, 60, 6)]
    with server("tfidf") as (_, address), ThreadPoolExecutor(10) as pool:
        answers = [*pool.map(lambda pairs: post(f"{address}/similarity", {"pairs": pairs}).json(), bodies)]
    for pairs, answer in zip(bodies, answers, strict=True):
        rows = harness.score(pairs, system="tfidf")
        assert [row["score"] for row in answer["results"]] == [row["score"] for row in rows]
