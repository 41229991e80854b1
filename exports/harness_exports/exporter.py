"""Trace, quantise, save, verify."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch

from harness import HarnessError, Target, TorchModel
from harness_exports.quantise import quantise
from harness_exports.verify import verify


class OnnxExporter:
    def export(self, model: TorchModel, target: Target, path: Path) -> None:
        model.module.eval()
        graph = _trace(model)
        if target.precision == "int8":
            quantise(graph, unsigned_weights=target.unsigned_weights)
        # Protocol buffers end at 2 GB, so the weights have a file of their own.
        onnx.save(graph, path, save_as_external_data=True, location=f"{path.name}.data")
        verify(model, target, path)


def _trace(model: TorchModel) -> onnx.ModelProto:
    sample = model.samples[0]
    batch_and_tokens = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    # After one export, torch keeps an unrolled LSTM cached, which would fix the length of the next.
    for operator in (torch.ops.aten.lstm.input, torch.ops.aten.gru.input):
        operator._dispatch_cache.clear()
    try:
        with _quiet():
            program = torch.onnx.export(
                model.module,
                tuple(torch.from_numpy(array) for array in sample.values()),
                input_names=list(sample),
                output_names=list(model.outputs),
                dynamic_shapes=[batch_and_tokens] * len(sample),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise HarnessError(f"torch cannot export this model to ONNX: {cause}") from error
    assert program is not None
    # torch names values after their operators, and so may already have used an output's name.
    for value in (value for node in program.model.graph for value in node.outputs):
        if value.name in model.outputs and not value.is_graph_output():
            value.name = f"{value.name}.inner"
    return program.model_proto


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns of its own internals. Whether the graph is right is checked afterwards."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
