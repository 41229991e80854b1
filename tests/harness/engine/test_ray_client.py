"""`ray://`, on a local Ray of its own, because the client's server stops Ray when the client leaves."""

import os
import socket
import subprocess
import sys

import pytest

import harness
from harness.engine.ray_cluster import _LOCAL, connected

pytestmark = pytest.mark.slow

pytest.importorskip("ray")


def test_a_ray_address_reaches_the_cluster_through_its_client(overlap):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["run", "--plugins", overlap, "--task", "sample", "--fresh", "--ray", f"ray://127.0.0.1:{port}"]
    with connected("local"):
        from ray.util.client.server.server import serve

        server = serve("127.0.0.1", port)
        try:
            subprocess.run(
                [sys.executable, "-m", "harness_launcher", *command], env=os.environ | _LOCAL, check=True
            )
        finally:
            server.stop(0)
    (spread,) = harness.read_leaderboard().tasks["sample"].entries
    (alone,) = harness.run(overlap, task="sample", fresh=True).tasks["sample"].entries
    assert spread.metrics == alone.metrics
