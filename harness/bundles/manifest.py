"""The manifest of a bundle: what it is, how to run it, and the checksums of its files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from harness.components import Floats
from harness.errors import UsageError
from harness.manifests import Checked, Exposure, read_checked
from harness.systems import Pair

MANIFEST = "bundle.json"
FORMAT_VERSION = 1

Name = Annotated[str, Field(pattern=r"^[\w-]+$")]


class Part(BaseModel):
    runner: str
    graphs: list[Name]
    """Subfolders, each with a graph."""
    settings: dict[str, JsonValue]
    compressor: "Part | None" = None
    """It has the subfolder `compressor`."""


class Calibration(BaseModel):
    """What a deployed similarity system needs beyond its weights."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    threshold: float
    """A pair is similar if its score is greater."""
    threshold_without_topic: float | None = None
    """For a system that takes the topic out, whose scores are higher when it is given none."""
    alpha: float | None = None
    tuned_on: Exposure

    def threshold_for(self, topic: str | None) -> float:
        return (
            self.threshold if topic or self.threshold_without_topic is None else self.threshold_without_topic
        )

    def decide(self, pairs: Sequence[Pair], scores: Floats) -> NDArray[np.bool_]:
        return scores > np.array([self.threshold_for(pair.topic) for pair in pairs])


class BundleManifest(Checked):
    system: Name
    kind: Literal["similarity", "compression", "structure"]
    precision: Literal["fp32", "fp16", "int8"]
    settings: dict[str, JsonValue]
    components: list[dict[str, JsonValue]]
    versions: dict[str, str]
    trained_on: list[Exposure]
    calibration: Calibration | None = None
    part: Part

    @property
    def marks(self) -> set[str]:
        tuned = [self.calibration.tuned_on] if self.calibration else []
        return {mark for each in (*self.trained_on, *tuned) for mark in each.marks}


def is_bundle(folder: str | Path) -> bool:
    return (Path(folder).expanduser() / MANIFEST).is_file()


def read_bundle(folder: Path) -> BundleManifest:
    """The manifest, after checking the files that it lists."""
    if not is_bundle(folder):
        raise UsageError(f"{folder} is not a bundle: it has no {MANIFEST}. `harness export` makes one.")
    return read_checked(folder / MANIFEST, BundleManifest, FORMAT_VERSION, "exported")
