"""The one place that opens ONNX Runtime sessions."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from tokenizers import Tokenizer

from harness.errors import UsageError

GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
METADATA_FILE = "metadata.json"

_CPU = "CPUExecutionProvider"
_CUDA = "CUDAExecutionProvider"
_FATAL_ONLY = 4


def open_session(model: Path | bytes, device: str = "cpu") -> Any:
    """A session on exactly the device asked for."""
    import onnxruntime

    # Failures reach the caller as exceptions; the log would repeat them.
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    # Idle threads that spin take the cores from NumPy, torch and the other sessions.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if device == "cpu":
        return onnxruntime.InferenceSession(model, options, providers=[_CPU], enable_fallback=False)
    if _CUDA not in onnxruntime.get_available_providers():
        raise UsageError("CUDA cannot be used: the installed ONNX Runtime is built without it.")
    # TF32 would make float32 results differ between GPUs.
    providers = [(_CUDA, {"use_tf32": 0}), _CPU]
    try:
        session = onnxruntime.InferenceSession(model, options, providers=providers, enable_fallback=False)
    except RuntimeError as error:
        raise UsageError(f"CUDA cannot be used: {' '.join(str(error).split())}") from error
    # Without its libraries the provider is still listed as available, and the CPU runs instead.
    if session.get_providers()[0] != _CUDA:
        raise UsageError(
            "CUDA cannot be used: ONNX Runtime could not load its CUDA provider, "
            "which needs an NVIDIA driver, CUDA and cuDNN. Install them, or use --device cpu."
        )
    return session


class Graph:
    """An exported model, with the tokenizer and metadata saved beside it."""

    def __init__(self, folder: Path, device: str) -> None:
        self._folder = folder
        self._session = open_session(folder / GRAPH_FILE, device)
        self.provider: str = self._session.get_providers()[0]
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]
        self.metadata: dict[str, Any] = json.loads((folder / METADATA_FILE).read_bytes())

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._folder / TOKENIZER_FILE))

    def run(self, inputs: Mapping[str, NDArray[Any]], outputs: Sequence[str]) -> list[NDArray[Any]]:
        return list(self._session.run(list(outputs), dict(inputs)))
