"""ONNX Runtime's real CUDA provider, on stand-ins for NVIDIA's libraries. `make test-cuda` builds them."""

import ctypes
import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session", autouse=True)
def stand_ins():
    """Their folder."""
    if not (folder := os.environ.get("PRETEND_GPU")):
        pytest.skip("`make test-cuda` runs these")
    # For this process and its children: every test holds on a card of 4 GB.
    os.environ["PRETEND_GPU_MB"] = "4096"
    return folder


class Counters:
    """What the stand-ins have counted since this was made."""

    def __init__(self):
        self._libraries = [ctypes.CDLL("libcudart.so.13"), ctypes.CDLL("libcudnn.so.9")]
        self._start = {}
        for name in (
            *("kernel_launches", "uploads", "unsynchronised_uploads", "device_synchronisations"),
            *("bytes_to_host", "convolution_plans", "exhaustive_searches"),
        ):
            self._start[name] = self._total(name)

    def __getitem__(self, name):
        return self._total(name) - self._start[name]

    def _total(self, name):
        library = next(each for each in self._libraries if hasattr(each, f"pretend_gpu_{name}"))
        return ctypes.c_uint64.in_dll(library, f"pretend_gpu_{name}").value


@pytest.fixture
def counting():
    return Counters


@pytest.fixture
def new_process():
    """Runs `harness`. Libraries and the card's memory last as long as a process does."""

    def run(*words, **environment):
        command = [sys.executable, "-m", "harness_launcher", *map(str, words)]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)

    return run
