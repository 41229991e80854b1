"""32 clients against `harness serve`, beside the library on the same pairs in one call."""

import asyncio
import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import harness

CLIENTS = 32
PAIRS = 512
TURNS = 3


@pytest.fixture(scope="module")
def folder(work):
    return work.bundle("reweighted", "int8")


@pytest.fixture(scope="module")
def pairs(work):
    return list(zip(work.sentences[::2], work.sentences[1::2], strict=False))[:PAIRS]


@pytest.fixture(scope="module")
def port(folder):
    command = [Path(sys.executable).with_name("harness"), "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        found = (re.search(r"Serving .*:(\d+)", line) for line in process.stderr)
        yield int(next(filter(None, found))[1])
        process.terminate()


async def ask_all(port, requests):
    """Bare sockets, as the clients share the server's cores."""
    waiting, answers = iter(enumerate(requests)), {}

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number, request in waiting:
            body = json.dumps({"pairs": request}).encode()
            head = "POST /similarity HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
            answers[number] = json.loads(await reader.readexactly(int(length)))["results"]
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return [row["score"] for number in sorted(answers) for row in answers[number]]


def test_clients(rates, folder, port, pairs):
    def ask(pairs, size):
        requests = [pairs[start : start + size] for start in range(0, len(pairs), size)]
        return asyncio.run(ask_all(port, requests))

    contenders = {"library, pairs": harness.load(folder).score}
    contenders |= {f"server, pairs in requests of {size}": partial(ask, size=size) for size in (1, 8)}
    for score in contenders.values():
        score(pairs[: 2 * CLIENTS])
    scores = rates(contenders, TURNS * pairs, TURNS)
    expected = scores.pop("library, pairs")
    for served in scores.values():
        assert served == pytest.approx(expected, abs=1e-5)
