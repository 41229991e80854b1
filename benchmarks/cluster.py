"""A study and a large `score` on three Ray nodes that share no files, with a worker killed in each.

It needs Linux and root. The cluster has a network of its own, with no route out of it, and each node a
network namespace and an empty /tmp, in which its cache is. It ends by comparing with one process.
"""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import harness
from harness.kinds.similarity.corpora.ukp import read_sample

SCRIPT = Path(__file__).resolve()
BUNDLE = SCRIPT.parents[1] / "tests/fixtures/bundles-v1/embedder"
HEAD, CLIENT_PORT, ROWS = "10.99.0.2", 10001, 30_000
HARNESS = [sys.executable, "-m", "harness_launcher"]
STUDY = """
tasks = ["sample"]
plugins = ["slow.py", "./bundle", "tfidf"]
seeds = [0, 1, 2]

[set.slow]
words = "words.txt"
power = [1, 2]
"""
PLUGIN = """
import pathlib, time, harness

class Slow(harness.System):
    words: str = ""
    power: int = 1

    def build(self, context):
        return self

    def score(self, pairs):
        time.sleep(3)
        letters = pathlib.Path(self.words).read_text().split()
        return [sum(p.first.count(x) == p.second.count(x) for x in letters) ** self.power / 25 for p in pairs]

@harness.hookimpl
def register_systems(register):
    register("slow", Slow())
"""


def node(address: str) -> None:
    import ray
    from ray.scripts.scripts import start

    port = f"--ray-client-server-port={CLIENT_PORT}"
    head = ["--head", "--num-cpus=0", "--include-dashboard=false", port]
    role = head if address == HEAD else [f"--address={HEAD}:6379", "--num-cpus=1"]
    # As for `--ray local`: even with reporting off, that process asks the clouds' metadata addresses.
    with patch.object(ray._private.node.Node, "start_api_server"):
        start([*role, f"--node-ip-address={address}", "--object-store-memory=200000000", "--block"])


def start_node(number: int, log: Path) -> subprocess.Popen[bytes]:
    """Its processes have a namespace too, so that all of them end with the first."""
    inside = (
        f"until ip link set node{number} up 2> /dev/null; do sleep 0.1; done; ip link set lo up; "
        f"ip address add 10.99.0.{number}/24 dev node{number}; mount -t tmpfs none /tmp; "
        f"mount -t tmpfs none /dev/shm; cd /tmp; exec {sys.executable} {SCRIPT} 10.99.0.{number}"
    )
    apart = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
    with log.open("wb") as file:
        variables = os.environ | {"HARNESS_CACHE": "/tmp/cache"}
        process = subprocess.Popen([*apart, "sh", "-c", inside], env=variables, stdout=file, stderr=file)
    time.sleep(0.5)
    ip(f"link add wire{number} type veth peer name node{number} netns {process.pid}")
    ip(f"link set wire{number} master hub up")
    wait_for(lambda: "Ray runtime started" in log.read_text(), process, log)
    return process


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


def wait_for(holds: Callable[[], object], process: subprocess.Popen[bytes], log: Path) -> None:
    while not holds():
        assert process.poll() is None, log.read_text()
        time.sleep(0.1)


def spread(words: str, worker: subprocess.Popen[bytes], midway: str) -> None:
    """Run a command on the cluster, and kill the worker's whole node once its messages match `midway`."""
    with (log := Path("command.log")).open("wb") as file:
        address = f"ray://{HEAD}:{CLIENT_PORT}"
        process = subprocess.Popen([*HARNESS, *words.split(), "--ray", address], stdout=file, stderr=file)
    wait_for(lambda: re.search(midway, log.read_text()), process, log)
    worker.send_signal(signal.SIGKILL)
    assert process.wait() == 0, log.read_text()


def main() -> None:
    for words in (
        "link set lo up",
        "link add hub type bridge",
        "address add 10.99.0.1/24 dev hub",
        "link set hub up",
    ):
        ip(words)
    pairs = [example.pair for example in read_sample().examples]
    rows = ({"first": pairs[n % 128].first, "second": f"{pairs[n % 127].second} {n}"} for n in range(ROWS))
    files = {"study.toml": STUDY, "slow.py": PLUGIN, "words.txt": "a e i o u"}
    for name, text in {**files, "pairs.jsonl": "\n".join(map(json.dumps, rows))}.items():
        Path(name).write_text(text)
    subprocess.run(["cp", "-r", BUNDLE, "bundle"], check=True)

    nodes = [start_node(number, Path(f"node{number}.log")) for number in (2, 3, 4)]
    try:
        spread("run --config study.toml --out spread", nodes[1], "slow on sample, seed 2")
        nodes.append(start_node(5, Path("node5.log")))
        spread("score pairs.jsonl --system ./bundle --output spread.jsonl", nodes[2], "of 30,000 rows")
    finally:
        for each in nodes:
            each.kill()

    alone = harness.run(config="study.toml", out="alone", fresh=True).tasks["sample"].entries
    saved = [harness.read_leaderboard(out).tasks["sample"].entries for out in ("alone", "spread")]
    # A file of predictions is named by its content.
    assert len(alone) == 4
    assert [entry.predictions for entry in saved[0]] == [entry.predictions for entry in saved[1]]
    harness.score("pairs.jsonl", system="./bundle").save("alone.jsonl")
    assert Path("alone.jsonl").read_bytes() == Path("spread.jsonl").read_bytes()
    print(f"The study's {len(alone)} entries and all {ROWS:,} scores equal those of one process.")


if __name__ == "__main__":
    if not sys.argv[1:]:
        os.execvp("unshare", ["unshare", "--net", sys.executable, SCRIPT, "driver"])
    elif sys.argv[1] == "driver":
        with TemporaryDirectory(dir="/tmp") as folder:
            os.environ.update(RAY_USAGE_STATS_ENABLED="0", HARNESS_CACHE=f"{folder}/cache")
            os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
            os.chdir(folder)
            main()
    else:
        node(sys.argv[1])
