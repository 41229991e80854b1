"""Opening and running ONNX Runtime sessions. Every one is asked for here, those on CUDA too."""

import contextlib
import copy
import json
import os
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from harness.runtime import cuda
from harness.runtime.workers import in_worker, usable_cores

# ONNX Runtime reports its use to Microsoft unless this is set before anything imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

GRAPH_FILE = "model.onnx"
CUDA_GRAPH_FILE = "model.cuda.onnx"
TOKENIZER_FILE = "tokenizer.json"
METADATA_FILE = "metadata.json"

_CPU = "CPUExecutionProvider"
_FATAL_ONLY = 4
# It serves convolutions on images, and crashes the process on some float16 graphs.
_CRASHES = "NchwcTransformer"
# On a CPU, the fused operator is three times as slow as the sums and the norm that it replaces.
_SLOW_ON_CPU = "SkipLayerNormFusion"
# A processor is fastest while a batch's activations stay in its cache. A GPU needs far more to be busy.
_BATCH_TOKENS = {"cpu": 512, "cuda": 32_768}


def open_session(model: Path | bytes, device: str = "cpu") -> Any:
    """A session on exactly the device asked for."""
    return open_with_threads(model, device, usable_cores())


def open_with_threads(model: Path | bytes, device: str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Idle threads that spin take the cores from NumPy, torch and the other sessions.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.intra_op_num_threads = threads
    _silence()
    if device != "cpu":
        return cuda.open_on_cuda(model, options, [_CRASHES])
    return onnxruntime.InferenceSession(
        model, options, [_CPU], enable_fallback=False, disabled_optimizers=[_CRASHES, _SLOW_ON_CPU]
    )


def check_cuda() -> None:
    """Raise `UsageError` with the reason, unless a graph runs on CUDA. To open one proves too little."""
    _silence()
    cuda.run_probe()


def _silence() -> None:
    """Failures reach the caller as exceptions; the log would repeat them."""
    import onnxruntime

    onnxruntime.set_default_logger_severity(_FATAL_ONLY)


def on_host(value: Any) -> NDArray[Any]:
    """An array, or an output that `Graph.run_bound` left on its device, as an array."""
    return value if isinstance(value, np.ndarray) else value.numpy().copy()


class Graph:
    """An exported model, with the tokenizer and metadata saved beside it."""

    def __init__(self, folder: Path, device: str) -> None:
        self._folder = folder.absolute()
        packed = device == "cuda" and (folder / CUDA_GRAPH_FILE).is_file()
        self._opened_as = self._stamp()
        self._session = open_session(folder / (CUDA_GRAPH_FILE if packed else GRAPH_FILE), device)
        self._worker_sessions: list[Any] = []
        self._opening = threading.Lock()
        self.device = device
        self.provider: str = self._session.get_providers()[0]
        self.inputs: list[str] = [node.name for node in self._session.get_inputs()]
        self.outputs: list[str] = [node.name for node in self._session.get_outputs()]
        self._sources = {name: name for name in self.outputs}
        self.metadata: dict[str, Any] = json.loads((folder / METADATA_FILE).read_bytes())
        # A graph may be so light that its runs cost more than padding does, even on a CPU.
        self.pads = device == "cuda" or "padded_batch_tokens" in self.metadata
        """Whether a batch may hold several lengths."""
        self.batch_tokens: int = max(_BATCH_TOKENS[device], self.metadata.get("padded_batch_tokens", 0))

    @property
    def has_tokenizer(self) -> bool:
        return (self._folder / TOKENIZER_FILE).is_file()

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._folder / TOKENIZER_FILE))

    def width(self, output: str) -> int:
        """The size of an output's last axis."""
        (shape,) = [node.shape for node in self._session.get_outputs() if node.name == self._sources[output]]
        return int(shape[-1])

    def renamed(self, outputs: Mapping[str, str]) -> "Graph":
        """A graph on the same sessions, with only some of the outputs. `outputs` maps new names to old."""
        view = copy.copy(self)
        view.outputs, view._sources = list(outputs), {new: self._sources[old] for new, old in outputs.items()}
        return view

    def run(self, inputs: Mapping[str, NDArray[Any]], outputs: Sequence[str]) -> list[NDArray[Any]]:
        sources = [self._sources.get(name, name) for name in outputs]
        return list(self._on_device(lambda: self._own_session().run(sources, dict(inputs))))

    def run_bound(self, inputs: Mapping[str, Any], *, to_host: Collection[str] = ()) -> dict[str, Any]:
        """Every output. All but those in `to_host` stay on the device, ready to be another run's inputs."""
        places = {old: "cpu" if new in to_host else self.device for new, old in self._sources.items()}

        def run() -> Any:
            binding = (session := self._own_session()).io_binding()
            for name in self.inputs:
                if isinstance(inputs[name], np.ndarray):
                    binding.bind_cpu_input(name, np.ascontiguousarray(inputs[name]))
                else:
                    binding.bind_ortvalue_input(name, inputs[name])
            for name, place in places.items():
                binding.bind_output(name, place)
            # A run waits for its own stream, so its outputs are ready when it returns.
            session.run_with_iobinding(binding)
            return binding.get_outputs()

        values = dict(zip(places, self._on_device(run), strict=True))
        return {
            new: on_host(values[old]) if new in to_host else values[old] for new, old in self._sources.items()
        }

    def _on_device(self, run: Callable[[], Any]) -> Any:
        return run() if self.device == "cpu" else cuda.in_turn(run)

    def _own_session(self) -> Any:
        """Workers share a second session, which stays on the thread that calls it."""
        if self.device != "cpu" or not in_worker():
            return self._session
        with self._opening:
            if not self._worker_sessions:
                self._worker_sessions.append(self._reopened() or self._session)
        return self._worker_sessions[0]

    def _reopened(self) -> Any:
        """None if the folder has been replaced or removed, as under a running server."""
        with contextlib.suppress(Exception):
            session = open_with_threads(self._folder / GRAPH_FILE, "cpu", threads=1)
            if self._stamp() == self._opened_as:
                return session
        return None

    def _stamp(self) -> dict[Path, tuple[int, int]]:
        files = {path: path.stat() for path in self._folder.glob(f"{GRAPH_FILE}*")}
        return {path: (stat.st_ino, stat.st_ctime_ns) for path, stat in files.items()}
