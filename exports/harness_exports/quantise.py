"""Int8 matrix products with one activation scale per token.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch. BERT's few outlying
tokens then cost all others their precision, and a text's vector changes with its batch mates.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_LARGEST = 127
_ZERO_POINT = 128
_CONTRIB = "com.microsoft"


def quantise(model: onnx.ModelProto, *, unsigned_weights: bool) -> None:
    """Rewrite, in place, every product of activations with a constant matrix."""
    graph = model.graph
    matrices = {
        tensor.name: tensor
        for tensor in graph.initializer
        if len(tensor.dims) == 2 and tensor.data_type == onnx.TensorProto.FLOAT
    }
    rewriter = _Rewriter(unsigned_weights)
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            rewriter.product(node.input[0], matrices[node.input[1]], node.output[0])
        else:
            rewriter.nodes.append(node)
    del graph.node[:]
    graph.node.extend(rewriter.nodes)

    used = {name for node in graph.node for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name in matrices.keys() - used:
            del graph.initializer[index]
    graph.initializer.extend(rewriter.constants.values())
    model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))


class _Rewriter:
    def __init__(self, unsigned_weights: bool) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, onnx.TensorProto] = {}
        self._unsigned_weights = unsigned_weights
        self._activations: dict[str, tuple[str, str]] = {}

    def product(self, activations: str, matrix: onnx.TensorProto, output: str) -> None:
        # Queries, keys and values read the same activations, which are quantised once.
        if activations not in self._activations:
            self._activations[activations] = self._quantise_tokens(activations)
        integers, token_scales = self._activations[activations]
        weights, column_scales, weight_zero = self._quantise_columns(matrix)
        inputs = [integers, weights, self._one(), column_scales, self._zero(), weight_zero]
        unscaled = self._node("MatMulIntegerToFloat", inputs, f"{output}.unscaled", _CONTRIB)
        self._node("Mul", [unscaled, token_scales], output)

    def _quantise_tokens(self, name: str) -> tuple[str, str]:
        last_axis = self._constant("last_axis", np.array([-1], dtype=np.int64))
        floor = self._constant("floor", np.array(1e-12, dtype=np.float32))
        step = self._constant("step", np.array(1 / _LARGEST, dtype=np.float32))
        magnitudes = self._node("Abs", [name], f"{name}.abs")
        peaks = self._node("ReduceMax", [magnitudes, last_axis], f"{name}.peaks")
        nonzero = self._node("Max", [peaks, floor], f"{name}.nonzero")
        scales = self._node("Mul", [nonzero, step], f"{name}.scales")
        scaled = self._node("Div", [name, scales], f"{name}.scaled")
        return self._node("QuantizeLinear", [scaled, self._one(), self._zero()], f"{name}.uint8"), scales

    def _quantise_columns(self, matrix: onnx.TensorProto) -> tuple[str, str, str]:
        values = numpy_helper.to_array(matrix)
        scales = np.maximum(np.abs(values).max(axis=0), 1e-12) / _LARGEST
        zero, dtype = (_ZERO_POINT, np.uint8) if self._unsigned_weights else (0, np.int8)
        return (
            self._constant(f"{matrix.name}.weights", (np.round(values / scales) + zero).astype(dtype)),
            self._constant(f"{matrix.name}.scales", scales.astype(np.float32)),
            self._constant("weight_zero", np.array(zero, dtype=dtype)),
        )

    def _one(self) -> str:
        return self._constant("one", np.array(1, dtype=np.float32))

    def _zero(self) -> str:
        return self._constant("zero", np.array(_ZERO_POINT, dtype=np.uint8))

    def _constant(self, name: str, value: NDArray[Any]) -> str:
        name = f"int8.{name}"
        self.constants[name] = numpy_helper.from_array(value, name)
        return name

    def _node(self, operator: str, inputs: list[str], output: str, domain: str = "") -> str:
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain))
        return output
