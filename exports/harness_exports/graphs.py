"""Small things that the rewrites of an ONNX graph share."""

from collections.abc import Iterable
from pathlib import Path

import onnx

CONTRIB = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


def save(model: onnx.ModelProto, path: Path) -> None:
    """Afterwards `model` refers to its weights on disk, and holds none itself."""
    # Protocol buffers end at 2 GB, so the weights have a file of their own.
    weights = path.with_name(f"{path.name}.data")
    weights.unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=weights.name)
    if weights.exists():
        # onnx leaves it to its owner alone, which would stop a server that runs as another user.
        weights.chmod(path.stat().st_mode)


def replace_nodes(model: onnx.ModelProto, nodes: Iterable[onnx.NodeProto]) -> None:
    """Give the graph other nodes, and drop the weights that none of them reads."""
    graph, new = model.graph, list(nodes)
    del graph.node[:]
    graph.node.extend(new)
    if not any(attribute.HasField("g") for node in new for attribute in node.attribute):
        used = {name for node in new for name in node.input}
        for index in reversed(range(len(graph.initializer))):
            if graph.initializer[index].name not in used:
                del graph.initializer[index]
    if all(opset.domain != CONTRIB for opset in model.opset_import):
        model.opset_import.append(onnx.helper.make_opsetid(CONTRIB, 1))
