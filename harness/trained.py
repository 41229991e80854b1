"""The manifest of a trained model's folder, which says what loads it."""

from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from harness.errors import UsageError, explain
from harness.files import checksums, decode, digest, file_digest, write_atomically

MANIFEST = "harness.json"
FORMAT_VERSION = 1


class _Versioned(BaseModel):
    format_version: int


class Manifest(_Versioned):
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
    files: dict[str, str] = {}
    """The SHA-256 of each of the model's files."""


def is_trained(folder: str) -> bool:
    return (Path(folder) / MANIFEST).is_file()


def model_revision(folder: Path) -> str:
    """A hash of a model's files. A folder from `harness train` is checked against its manifest."""
    return digest(read_manifest(folder).files if is_trained(str(folder)) else checksums(folder))[:16]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    complete = manifest.model_copy(update={"files": checksums(folder)})
    write_atomically(folder / MANIFEST, complete.model_dump_json(indent=2) + "\n")


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a trained folder, after checking the files that it lists."""
    path = folder / MANIFEST
    if not path.is_file():
        raise UsageError(f"{folder} is not a trained model: it has no {MANIFEST}.")
    text = decode(path.read_bytes(), path)
    try:
        if (version := _Versioned.model_validate_json(text).format_version) > FORMAT_VERSION:
            raise UsageError(f"{folder} has format version {version}. Upgrade argument-harness to load it.")
        manifest = Manifest.model_validate_json(text)
    except ValidationError as error:
        raise UsageError(f"{path} is damaged. {explain(error)}") from error
    for name, expected in manifest.files.items():
        if not (folder / name).is_file() or file_digest(folder / name) != expected:
            raise UsageError(f"{folder / name} is missing, or has changed since it was trained.")
    return manifest
