"""How long a one-pair request and /health wait while `harness serve` works on large requests.

python benchmarks/waiting.py SIMILARITY_SYSTEM STRUCTURE_SYSTEM
"""

import json
import random
import re
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
import requests

from harness.api.examples import trial_texts

SECONDS = 15


def text(characters, seed):
    sentences = random.Random(seed).choices(trial_texts(), k=characters // 30)
    # Commas keep a long text within the limit on sentences.
    return " ".join(s if n % 8 == 7 else s[:-1] + "," for n, s in enumerate(sentences))[:characters]


LOADS = {
    "nothing": [],
    "one /parse of 256 texts of 8,000 characters": [
        ("parse", {"texts": [text(8_000, n) for n in range(256)]})
    ],
    "one /similarity of twenty texts of 100,000 characters": [
        ("similarity", {"pairs": [[text(100_000, n), text(100_000, -n)] for n in range(1, 11)]})
    ],
    "twenty /parse of one text of 100,000 characters": [
        ("parse", {"texts": [text(100_000, n)]}) for n in range(20)
    ],
    "twenty /parse of 256 texts with 400 spans": 20
    * [("parse", {"texts": 256 * [{"text": 400 * "a ", "spans": [[n, n + 1] for n in range(0, 800, 2)]}]})],
}


def send(port, route, body):
    """The connection, which the caller closes without reading the answer."""
    content, connection = json.dumps(body).encode(), socket.create_connection(("127.0.0.1", port))
    head = f"POST /{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    connection.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
    return connection


def seconds(method, url, body=None):
    time.sleep(random.random() / 4)
    started = time.perf_counter()
    requests.request(method, url, json=body, timeout=600).raise_for_status()
    return time.perf_counter() - started


def measure(server, port, load):
    url, connections = f"http://127.0.0.1:{port}", [send(port, *request) for request in load]
    pair, health, end = [], [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        health.append(seconds("GET", f"{url}/health"))
        pair.append(seconds("POST", f"{url}/similarity", {"pairs": [trial_texts()[:2]]}))
    for connection in connections:
        connection.close()
    left = time.monotonic()
    while server.cpu_percent(0.1) > 15:
        pass
    return statistics.median(pair), max(pair), max(health), time.monotonic() - left


if __name__ == "__main__":
    command = [Path(sys.executable).with_name("harness"), "serve", *sys.argv[1:], "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            found = (re.search(r"Serving .*:(\d+)", line) for line in process.stderr)
            port = int(next(filter(None, found))[1])
            print(
                "In seconds: one pair's median and longest wait, /health's longest, and until idle once left"
            )
            for name, load in LOADS.items():
                figures = measure(psutil.Process(process.pid), port, load)
                print(*(f"{figure:6.2f}" for figure in figures), f" behind {name}", flush=True)
        finally:
            process.kill()
