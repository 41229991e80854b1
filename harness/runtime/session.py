"""The one place that opens ONNX Runtime sessions."""

import contextlib
import io
import json
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from harness.errors import UsageError

GRAPH_FILE = "model.onnx"
CUDA_GRAPH_FILE = "model.cuda.onnx"
TOKENIZER_FILE = "tokenizer.json"
METADATA_FILE = "metadata.json"

_CPU = "CPUExecutionProvider"
_CUDA = "CUDAExecutionProvider"
_FATAL_ONLY = 4
# A processor is fastest while a batch's activations stay in its cache. A GPU needs far more to be busy.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}


def open_session(model: Path | bytes, device: str = "cpu") -> Any:
    """A session on exactly the device asked for."""
    import onnxruntime

    # Failures reach the caller as exceptions; the log would repeat them.
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    # Idle threads that spin take the cores from NumPy, torch and the other sessions.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # ONNX Runtime ignores the variable that torch and NumPy obey.
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        options.intra_op_num_threads = int(threads)
    if device == "cpu":
        return onnxruntime.InferenceSession(model, options, providers=[_CPU], enable_fallback=False)
    if _CUDA not in onnxruntime.get_available_providers():
        raise UsageError("CUDA cannot be used: the installed ONNX Runtime is built without it.")
    load_cuda_libraries()
    # TF32 would make float32 results differ between GPUs.
    providers = [(_CUDA, {"use_tf32": 0}), _CPU]
    try:
        session = onnxruntime.InferenceSession(model, options, providers=providers, enable_fallback=False)
    except Exception as error:
        # ONNX Runtime's exceptions have no common base.
        raise UsageError(f"CUDA cannot be used: {' '.join(str(error).split())}") from error
    # Without its libraries the provider is still listed as available, and the CPU runs instead.
    if session.get_providers()[0] != _CUDA:
        raise UsageError(
            "CUDA cannot be used: ONNX Runtime could not load its CUDA provider, which needs an NVIDIA "
            "driver, CUDA and cuDNN. `harness doctor` says what is missing. Or use --device cpu."
        )
    return session


@cache
def load_cuda_libraries() -> None:
    """Those that pip installed are on no search path."""
    import onnxruntime

    with contextlib.redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()


class Graph:
    """An exported model, with the tokenizer and metadata saved beside it."""

    def __init__(self, folder: Path, device: str) -> None:
        self._folder = folder.absolute()
        packed = device == "cuda" and (folder / CUDA_GRAPH_FILE).is_file()
        self._session = open_session(folder / (CUDA_GRAPH_FILE if packed else GRAPH_FILE), device)
        self.device = device
        self.provider: str = self._session.get_providers()[0]
        self.inputs: list[str] = [each.name for each in self._session.get_inputs()]
        self.outputs: list[str] = [each.name for each in self._session.get_outputs()]
        self.metadata: dict[str, Any] = json.loads((folder / METADATA_FILE).read_bytes())
        self.pads = device == "cuda"
        """Whether a batch may hold several lengths."""
        self.batch_tokens = _BATCH_TOKENS[device]

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._folder / TOKENIZER_FILE))

    def run(self, inputs: Mapping[str, NDArray[Any]], outputs: Sequence[str]) -> list[NDArray[Any]]:
        return list(self._session.run(list(outputs), dict(inputs)))

    def run_bound(self, inputs: Mapping[str, Any], *, to_host: Collection[str] = ()) -> dict[str, Any]:
        """Every output. All but those in `to_host` stay on the device, ready to be another run's inputs."""
        binding = self._session.io_binding()
        for name in self.inputs:
            if isinstance(inputs[name], np.ndarray):
                binding.bind_cpu_input(name, np.ascontiguousarray(inputs[name]))
            else:
                binding.bind_ortvalue_input(name, inputs[name])
        for name in self.outputs:
            binding.bind_output(name, "cpu" if name in to_host else self.device)
        self._session.run_with_iobinding(binding)
        binding.synchronize_outputs()
        values = zip(self.outputs, binding.get_outputs(), strict=True)
        return {name: value.numpy().copy() if name in to_host else value for name, value in values}
