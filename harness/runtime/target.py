"""Where, and in which precision, graphs run."""

import logging
from dataclasses import dataclass

import numpy as np

from harness.api.errors import UsageError, unknown
from harness.runtime import cuda
from harness.runtime.session import open_session

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("auto", "fp32", "fp16", "bf16", "int8")
# With or without VNNI, int8 is at least twice as fast as float32.
_FASTEST = {"cpu": "int8", "cuda": "fp16"}

# An ONNX graph of a Relu, which needs a kernel built for the card, and a ReduceL2, which needs cuDNN.
# Building it would need the package onnx, which a server can do without.
_PROBE = bytes.fromhex(
    "080a3a450a0c0a0178120179220452656c750a100a017912017a22085265647563654c321201705a0f0a0178120a0a08"
    "080112040a020802620f0a017a120a0a08080112040a02080142040a001012"
)


@dataclass(frozen=True)
class Target:
    device: str = "cpu"
    precision: str = "fp32"
    unsigned_weights: bool = False
    """Has no effect, as int8 weights are small enough for every processor."""


def choose_target(device: str, precision: str) -> Target:
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)
    if precision == "bf16":
        raise UsageError("Graphs cannot be exported in bf16. Use int8 on a CPU, or fp16 on a GPU.")
    if precision == "int8" and device == "cuda":
        raise UsageError("int8 runs on the CPU only. Use --device cpu, or --precision fp16.")
    if device == "cuda":
        check_cuda()
    elif device == "auto":
        device = _best_device(precision)
    if precision == "auto":
        precision = _FASTEST[device]
        log.info("The precision is %s, the fastest on %s. A bundle keeps its own.", precision, device)
    return Target(device, precision)


def check_cuda() -> None:
    """Raise `UsageError` with the reason, unless a graph runs on CUDA. To open one proves too little."""
    session = open_session(_PROBE, "cuda")
    try:
        with cuda.turn:
            session.run(None, {"x": np.ones(2, np.float32)})
    except Exception as error:
        raise UsageError(f"CUDA cannot be used: {_cause(error)} Or use --device cpu.") from error


def _cause(error: Exception) -> str:
    said = " ".join(str(error).split())
    if "no kernel image" in said:
        return "this build of ONNX Runtime has no kernels for the card. Install one that has."
    if "libcudnn" in said or "cudnn64" in said:
        return "cuDNN does not load. Run `pip install 'onnxruntime-gpu[cuda,cudnn]'`."
    return f"a trial run failed. {said.rstrip('.')}."


def _best_device(precision: str) -> str:
    if precision == "int8":
        log.info("ONNX Runtime runs on the CPU, as int8 always does.")
        return "cpu"
    try:
        check_cuda()
    except UsageError:
        slow = " fp16 is no faster there." if precision == "fp16" else ""
        log.info("ONNX Runtime runs on the CPU, as CUDA cannot be used here.%s", slow)
        return "cpu"
    log.info("ONNX Runtime runs on CUDA.")
    return "cuda"
