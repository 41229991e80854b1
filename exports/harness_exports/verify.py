"""Checking an exported graph against the torch module that it came from."""

from pathlib import Path

import numpy as np
import torch

from harness import HarnessError, Target, TorchModel, open_session

# The size of the error as a share of the size of the output. Rounding to int8 costs BERT's token
# vectors about 0.15; a graph that is wrong, or overflows, is near 1.
_TOLERANCE = {"fp32": 1e-3, "int8": 0.5}


def verify(model: TorchModel, target: Target, path: Path) -> None:
    session = open_session(path)
    for sample in model.samples:
        with torch.no_grad():
            expected = [tensor.numpy() for tensor in model.module(*map(torch.from_numpy, sample.values()))]
        actual = session.run(list(model.outputs), dict(sample))
        for name, ours, reference in zip(model.outputs, actual, expected, strict=True):
            if ours.shape != reference.shape:
                raise HarnessError(f"The export is refused: '{name}' is {ours.shape}, not {reference.shape}.")
            drift = np.linalg.norm(ours - reference) / max(float(np.linalg.norm(reference)), 1e-12)
            if not drift <= _TOLERANCE[target.precision]:
                raise HarnessError(
                    f"The {target.precision} export is refused: '{name}' differs from torch by {drift:.1%}."
                )
