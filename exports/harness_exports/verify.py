"""Checking an exported graph against the torch module that it came from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from harness import ExportError, Floats, Target, TorchModel, open_session

# The size of the error as a share of the size of the output. A graph that is wrong, or overflows, is near 1.
_TOLERANCE = {"fp32": 1e-3, "fp16": 2e-2, "int8": 0.35}

Outputs = Sequence[Sequence[Floats]]
"""For each sample."""


def expected_outputs(model: TorchModel, full_precision: Path) -> Outputs:
    """What torch gives. A graph that came without its module can only be held to its float32 self."""
    if model.module is None:
        return _run(model, full_precision)
    with torch.no_grad():
        return [
            [tensor.numpy() for tensor in model.module.eval()(*map(torch.from_numpy, sample.values()))]
            for sample in model.samples
        ]


def verify(model: TorchModel, expected: Outputs, target: Target, path: Path) -> None:
    for actual, references in zip(_run(model, path), expected, strict=True):
        for name, output, reference in zip(model.outputs, actual, references, strict=True):
            if output.shape != reference.shape:
                raise ExportError(
                    f"The export is refused: '{name}' is {output.shape}, not {reference.shape}."
                )
            # The floor is for a probability near zero, which ONNX Runtime only approximates.
            drift = np.linalg.norm(output - reference) / max(float(np.linalg.norm(reference)), 1e-3)
            if not drift <= _TOLERANCE[target.precision]:
                raise ExportError(
                    f"The {target.precision} export is refused: '{name}' differs from torch by {drift:.1%}."
                )


def _run(model: TorchModel, path: Path) -> Outputs:
    try:
        session = open_session(path)
        return [session.run(list(model.outputs), dict(sample)) for sample in model.samples]
    except Exception as error:
        # ONNX Runtime's exceptions have no common base.
        raise ExportError(f"The export is refused, as ONNX Runtime cannot run it: {error}") from error
