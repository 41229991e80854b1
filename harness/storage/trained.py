"""The manifest of a trained model's folder, which says what loads it."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import JsonValue

from harness.api.calibration import Exposure
from harness.api.errors import UsageError
from harness.storage.checksummed import Checked, read_checked
from harness.storage.decoding import decode
from harness.storage.hashing import checksums, digest

MANIFEST = "harness.json"
FORMAT_VERSION = 1


class Manifest(Checked):
    system: str
    settings: dict[str, JsonValue]
    seed: int
    precision: str
    task: str
    corpus_fingerprint: str
    """Of the train and dev examples."""
    train_items: int
    dev_items: int
    """How many the task offered. A system may use fewer."""
    pair_marks: Sequence[str] = ()
    """Hashes by which its pairs are known in any other file."""


def is_trained(folder: str) -> bool:
    return (Path(folder) / MANIFEST).is_file()


def model_revision(folder: Path) -> str:
    """A hash of a model's files. A folder from `harness train` is checked against its manifest."""
    return digest(read_manifest(folder).files if is_trained(str(folder)) else checksums(folder))[:16]


def trained_on(folder: Path) -> list[Exposure]:
    """The data behind a folder from `harness train`. Of any other folder, nothing is known."""
    if not is_trained(str(folder)):
        return []
    manifest = Manifest.model_validate_json(decode((folder / MANIFEST).read_bytes(), folder / MANIFEST))
    marks = [manifest.corpus_fingerprint, *manifest.pair_marks]
    return [Exposure(source=manifest.task, items=manifest.train_items, marks=marks)]


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a trained folder, after checking the files that it lists."""
    if not is_trained(str(folder)):
        raise UsageError(f"{folder} is not a trained model: it has no {MANIFEST}.")
    return read_checked(folder / MANIFEST, Manifest, FORMAT_VERSION, "trained")
