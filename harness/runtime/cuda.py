"""What every CUDA session of a process shares: its settings, the card's memory, and turns on the card."""

import contextlib
import io
import threading
from functools import cache

from harness.api.errors import UsageError

PROVIDER = "CUDAExecutionProvider"
PROVIDER_OPTIONS = {
    # TF32 would make float32 results differ between GPUs.
    "use_tf32": 0,
    # Otherwise a batch's upload and its kernels can take different streams, with no wait between them.
    "use_ep_level_unified_stream": 1,
    # The default searches all of cuDNN's algorithms for each new shape, and each batch has a new one.
    "cudnn_conv_algo_search": "HEURISTIC",
}

NO_PROVIDER = (
    "CUDA cannot be used: ONNX Runtime could not load its CUDA provider, which needs an NVIDIA "
    "driver, CUDA and cuDNN. `harness doctor` says what is missing. Or use --device cpu."
)

turn = threading.Lock()
"""Held for each run. One stream has one cuDNN handle, which threads may not share. It also keeps the
activations of only one batch on the card."""

_GROW_BY_WHAT_IS_ASKED = 1


@cache
def load_libraries() -> None:
    """Those that pip installed are on no search path."""
    import onnxruntime

    with contextlib.redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()


@cache
def start() -> None:
    """Load the provider, and give it one arena for all sessions.

    An arena never gives memory back, so with one for each graph, none could use what another had left.
    """
    import onnxruntime

    load_libraries()
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    place = onnxruntime.OrtMemoryInfo("Cuda", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    growth = onnxruntime.OrtArenaCfg({"arena_extend_strategy": _GROW_BY_WHAT_IS_ASKED})
    try:
        onnxruntime.create_and_register_allocator_v2(PROVIDER, place, {}, growth)
    except Exception as error:
        # Without its libraries the provider is still listed as available.
        raise UsageError(NO_PROVIDER) from error
