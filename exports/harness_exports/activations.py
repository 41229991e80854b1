"""What each channel of a graph's activations is like on ordinary input."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from harness import Floats, open_session


@dataclass(frozen=True)
class Channels:
    means: Floats
    peaks: Floats


def observe(
    path: Path, names: Collection[str], samples: Sequence[Mapping[str, NDArray[Any]]]
) -> dict[str, Channels]:
    """Run the graph at `path` on the samples, and sum up each named value along its last axis."""
    model = onnx.load(path, load_external_data=False)
    present = {value.name for value in (*model.graph.output, *model.graph.input)}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in present)
    onnx.save(model, observed := path.with_name("observed.onnx"))
    session = open_session(observed)
    observed.unlink()
    outputs = [value.name for value in session.get_outputs()]
    runs = [
        {**inputs, **dict(zip(outputs, session.run(None, dict(inputs)), strict=True))} for inputs in samples
    ]
    tokens = {
        name: np.concatenate([run[name].reshape(-1, run[name].shape[-1]) for run in runs]) for name in names
    }
    return {name: Channels(rows.mean(axis=0), np.abs(rows).max(axis=0)) for name, rows in tokens.items()}
