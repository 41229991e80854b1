"""A fused graph without padding, for CUDA: between attentions, a batch is one row of real tokens."""

import onnx
from onnx import helper

from harness_exports.graphs import CONTRIB, replace_nodes

_TOKEN_WISE = {"MatMul", "Split", "BiasGelu", "SkipLayerNormalization"}
_LENGTHS = 4
"""Which input of MultiHeadAttention."""


def pack(model: onnx.ModelProto) -> bool:
    """Rewrite the graph in place, if it has fused attention over one batch. Say whether it had."""
    graph = model.graph
    first = next((node for node in graph.node if node.op_type == "MultiHeadAttention"), None)
    embeddings = [node for node in graph.node if node.op_type == "EmbedLayerNormalization"]
    if first is None or len(embeddings) != 1:
        return False
    embedded, lengths = embeddings[0].output[0], first.input[_LENGTHS]
    if any(node.input[_LENGTHS] != lengths for node in graph.node if node.op_type == first.op_type):
        return False

    constants = {tensor.name for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    packed: set[str] = set()
    padded = {value.name for value in graph.input}

    def restore(name: str) -> None:
        if name in packed - padded:
            nodes.append(helper.make_node("RestorePadding", [_row(name), "offsets"], [name], domain=CONTRIB))
            padded.add(name)

    for node in graph.node:
        # As soon as both exist.
        if {embedded, lengths} <= padded and not packed:
            outputs = [_row(embedded), "offsets", "boundaries", "longest"]
            nodes.append(helper.make_node("RemovePadding", [embedded, lengths], outputs, domain=CONTRIB))
            packed.add(embedded)
        by_token = node.input[:_LENGTHS] if node.op_type == first.op_type else node.input
        varying = set(by_token) - constants - {""}
        if varying and varying <= packed and node.op_type in (*_TOKEN_WISE, first.op_type):
            packed.update(node.output)
            nodes.append(_on_rows(node, packed))
        else:
            for name in node.input:
                restore(name)
            nodes.append(node)
            padded.update(node.output)
    for output in graph.output:
        restore(output.name)
    replace_nodes(model, nodes)
    del graph.value_info[:]
    return True


def _on_rows(node: onnx.NodeProto, packed: set[str]) -> onnx.NodeProto:
    inputs, operator = [_row(name) if name in packed else name for name in node.input], node.op_type
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    if operator == "MultiHeadAttention":
        operator, inputs = (
            "PackedMultiHeadAttention",
            [*inputs[:_LENGTHS], "offsets", "boundaries", *inputs[_LENGTHS + 1 :]],
        )
    elif operator == "Split":
        attributes["axis"] = -1
    return helper.make_node(operator, inputs, [*map(_row, node.output)], domain=node.domain, **attributes)


def _row(name: str) -> str:
    return f"{name}.packed"
