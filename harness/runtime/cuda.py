"""What all CUDA sessions of a process share: their settings, the card's memory, and turns on the card."""

import contextlib
import io
import re
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from harness.api.errors import UsageError

T = TypeVar("T")

PROVIDER = "CUDAExecutionProvider"
PROVIDER_OPTIONS = {
    # TF32 would make float32 results differ between GPUs.
    "use_tf32": 0,
    # Otherwise a batch's upload and its kernels can take different streams, with no wait between them.
    "use_ep_level_unified_stream": 1,
    # The default searches cuDNN's algorithms for each new shape, and each batch has a new one.
    "cudnn_conv_algo_search": "HEURISTIC",
}

# An ONNX graph of a Relu, which needs a kernel built for the card, and a ReduceL2, which needs cuDNN.
# Building it would need the package onnx, which a server can do without.
_PROBE = bytes.fromhex(
    "080a3a450a0c0a0178120179220452656c750a100a017912017a22085265647563654c321201705a0f0a0178120a0a08"
    "080112040a020802620f0a017a120a0a08080112040a02080142040a001012"
)
_NO_PROVIDER = (
    "ONNX Runtime could not load its CUDA provider, which needs an NVIDIA driver, CUDA and cuDNN. "
    "`harness doctor` says what is missing."
)
# As ONNX Runtime's arena, CUDA, cuBLAS and cuDNN word it.
_OUT_OF_MEMORY = re.compile(
    "Failed to allocate memory|smaller than requested bytes|out of memory|ALLOC_FAILED"
)
_GROW_BY_WHAT_IS_ASKED = 1

# A stream has one cuDNN handle, which threads may not share. Turns also keep all but one batch off the card.
_turn = threading.RLock()


def open_on_cuda(model: Path | bytes, options: Any, disabled_optimizers: Sequence[str]) -> Any:
    with _turn:
        run_probe()
        return _open(model, options, disabled_optimizers)


def in_turn(run: Callable[[], T]) -> T:
    with _turn:
        try:
            return run()
        except Exception as error:
            if not is_out_of_memory(error):
                raise
        run_probe()
        return run()


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


@cache
def load_libraries() -> None:
    """Those that pip installed are on no search path."""
    import onnxruntime

    with contextlib.redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()


def run_probe() -> None:
    """It also frees what earlier batches left in the arena, in pieces that may be too small for the next."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "gpu:0")
    with _turn:
        session = _probe()
        try:
            session.run(None, {"x": np.ones(2, np.float32)}, options)
        except Exception as error:
            raise _unusable(error) from error


@cache
def _probe() -> Any:
    """With the provider loaded, and one arena for all sessions, so that each can use what another left."""
    import onnxruntime

    if PROVIDER not in onnxruntime.get_available_providers():
        raise _unusable("the installed ONNX Runtime is built without it.")
    load_libraries()
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    place = onnxruntime.OrtMemoryInfo("Cuda", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    growth = onnxruntime.OrtArenaCfg({"arena_extend_strategy": _GROW_BY_WHAT_IS_ASKED})
    try:
        onnxruntime.create_and_register_allocator_v2(PROVIDER, place, {}, growth)
    except Exception as error:
        # Without its libraries the provider is still listed as available.
        raise _unusable(_NO_PROVIDER) from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return _open(_PROBE, options, [])


def _open(model: Path | bytes, options: Any, disabled_optimizers: Sequence[str]) -> Any:
    import onnxruntime

    options.add_session_config_entry("session.use_env_allocators", "1")
    # A pattern reserves one block for a shape that it has seen, beside the pieces that served the first time.
    options.enable_mem_pattern = False
    providers = [(PROVIDER, PROVIDER_OPTIONS), "CPUExecutionProvider"]
    try:
        session = onnxruntime.InferenceSession(
            model, options, providers, enable_fallback=False, disabled_optimizers=disabled_optimizers
        )
    except Exception as error:
        # ONNX Runtime's exceptions have no common base.
        raise _unusable(error) from error
    if session.get_providers()[0] != PROVIDER:
        raise _unusable(_NO_PROVIDER)
    return session


def _unusable(cause: Exception | str) -> UsageError:
    said = " ".join(str(cause).split())
    if "no kernel image" in said:
        said = "this build of ONNX Runtime has no kernels for the card. Install one that has."
    elif "libcudnn" in said or "cudnn64" in said:
        said = "cuDNN does not load. Run `pip install 'onnxruntime-gpu[cuda,cudnn]'`."
    elif isinstance(cause, Exception) and is_out_of_memory(cause):
        said = "the card has too little free memory for the model. Free some, or try --precision fp16."
    return UsageError(f"CUDA cannot be used: {said} Or use --device cpu.")
