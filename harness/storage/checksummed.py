"""Folders that describe themselves in a JSON file, with a format version and their files' checksums."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict

from harness.api.errors import UsageError
from harness.storage.atomic import write_atomically
from harness.storage.decoding import read_json
from harness.storage.hashing import checksums, file_digest


class Checksummed(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format_version: int
    files: dict[str, str] = {}
    """The SHA-256 of each of the folder's other files."""


M = TypeVar("M", bound=Checksummed)


def write_checksummed(path: Path, record: Checksummed) -> None:
    files = {name: value for name, value in checksums(path.parent).items() if name != path.name}
    write_atomically(path, record.model_copy(update={"files": files}).model_dump_json(indent=2) + "\n")


def read_checksummed(path: Path, schema: type[M], newest: int, made: str) -> M:
    folder = path.parent
    if (version := read_json(path, _Versioned).format_version) > newest:
        raise UsageError(f"{folder} has format version {version}. Upgrade argument-harness to load it.")
    record = read_json(path, schema)
    for name, expected in record.files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UsageError(f"{path} is damaged: it names {name}, which is outside its folder.")
        if not (folder / name).is_file() or file_digest(folder / name) != expected:
            raise UsageError(f"{folder / name} is missing, or has changed since it was {made}.")
    return record


class _Versioned(BaseModel):
    format_version: int
