"""Folders that describe themselves in a JSON file, with a format version and their files' checksums."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.api.errors import UsageError, explain
from harness.storage.atomic import write_atomically
from harness.storage.decoding import decode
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
    folder, text = path.parent, decode(path.read_bytes(), path)
    try:
        if (version := _Versioned.model_validate_json(text).format_version) > newest:
            raise UsageError(f"{folder} has format version {version}. Upgrade argument-harness to load it.")
        record = schema.model_validate_json(text)
    except ValidationError as error:
        raise UsageError(f"{path} is damaged. {explain(error)}") from error
    for name, expected in record.files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UsageError(f"{path} is damaged: it names {name}, which is outside its folder.")
        if not (folder / name).is_file() or file_digest(folder / name) != expected:
            raise UsageError(f"{folder / name} is missing, or has changed since it was {made}.")
    return record


class _Versioned(BaseModel):
    format_version: int
