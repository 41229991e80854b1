"""Where, and in which precision, graphs run."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from harness.errors import UsageError, unknown
from harness.runtime.session import open_session

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("fp32", "fp16", "bf16", "int8")


@dataclass(frozen=True)
class Target:
    device: str = "cpu"
    precision: str = "fp32"
    unsigned_weights: bool = False
    """Store int8 weights as uint8, because this processor overflows on signed ones."""


def choose_target(device: str, precision: str) -> Target:
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)
    if precision in ("fp16", "bf16"):
        raise UsageError(f"Graphs cannot be exported in {precision}. Use fp32 or int8.")
    if precision == "int8":
        if device == "cuda":
            raise UsageError("int8 runs on the CPU only. Use --device cpu or --precision fp32.")
        return Target("cpu", precision, unsigned_weights=_signed_weights_overflow())
    if device == "cpu":
        return Target("cpu", precision)
    try:
        open_session(_probe(), "cuda")
    except UsageError:
        if device == "cuda":
            raise
        return Target("cpu", precision)
    return Target("cuda", precision)


_PROBE_SIZE = 64


@cache
def _signed_weights_overflow() -> bool:
    """Without VNNI, x86 adds pairs of uint8-by-int8 products in 16 bits. Try the worst case."""
    largest = np.full((_PROBE_SIZE, _PROBE_SIZE), 255, dtype=np.uint8)
    (product,) = open_session(_probe()).run(None, {"x": largest})
    return bool((product != 255 * 127 * _PROBE_SIZE).any())


def _probe() -> bytes:
    """A graph of one integer matrix product."""
    from onnx import TensorProto, helper, numpy_helper

    shape = (_PROBE_SIZE, _PROBE_SIZE)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "weights"], ["y"])],
        "probe",
        [helper.make_tensor_value_info("x", TensorProto.UINT8, shape)],
        [helper.make_tensor_value_info("y", TensorProto.INT32, shape)],
        [numpy_helper.from_array(np.full(shape, 127, dtype=np.int8), "weights")],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])
    return bytes(model.SerializeToString())
