"""The manifest of a bundle: what it is, how to run it, and the checksums of its files."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from harness.api.calibration import Calibration, SeenData
from harness.api.errors import UsageError
from harness.storage.checksummed import Checksummed, read_checksummed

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


class BundleManifest(Checksummed):
    system: Name
    kind: Name
    precision: Literal["fp32", "fp16", "int8"]
    settings: dict[str, JsonValue]
    components: list[dict[str, JsonValue]]
    versions: dict[str, str]
    trained_on: list[SeenData]
    calibration: Calibration | None = None
    part: Part

    @property
    def seen(self) -> list[SeenData]:
        return [*self.trained_on, *([self.calibration.tuned_on] if self.calibration else [])]


def is_bundle(folder: str | Path) -> bool:
    return (Path(folder).expanduser() / MANIFEST).is_file()


def read_bundle(folder: Path) -> BundleManifest:
    """The manifest, after checking the files that it lists."""
    if not is_bundle(folder):
        raise UsageError(f"{folder} is not a bundle: it has no {MANIFEST}. `harness export` makes one.")
    return read_checksummed(folder / MANIFEST, BundleManifest, FORMAT_VERSION, "exported")
