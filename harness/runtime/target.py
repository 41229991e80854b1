"""Where, and in which precision, graphs run."""

import logging
from dataclasses import dataclass

from harness.api.errors import UsageError, unknown
from harness.runtime.session import check_cuda

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("auto", "fp32", "fp16", "bf16", "int8")
# With or without VNNI, int8 is at least twice as fast as float32.
_FASTEST = {"cpu": "int8", "cuda": "fp16"}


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
