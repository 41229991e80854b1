"""On a CPU, ONNX Runtime's fused sum and norm is three times as slow as its steps."""

from collections.abc import Iterator

import onnx
from onnx import helper

from harness_exports.graphs import replace_nodes


def unfuse_norms(model: onnx.ModelProto) -> None:
    replace_nodes(model, [step for node in model.graph.node for step in _steps(node)])


def _steps(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    if (node.op_type, len(node.input), len(node.output)) != ("SkipLayerNormalization", 5, 1):
        yield node
        return
    (change, states, scale, shift, bias), (output,) = node.input, node.output
    epsilon = next((attribute.f for attribute in node.attribute if attribute.name == "epsilon"), 1e-12)
    yield helper.make_node("Add", [change, bias], [f"{output}.biased"])
    yield helper.make_node("Add", [f"{output}.biased", states], [f"{output}.summed"])
    yield helper.make_node(
        "LayerNormalization", [f"{output}.summed", scale, shift], [output], epsilon=epsilon
    )
