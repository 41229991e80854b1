"""Hashing, and reading and writing files safely."""

import codecs
import hashlib
import json
import os
import uuid
from pathlib import Path

from harness.errors import UsageError


def digest(*parts: object) -> str:
    """The SHA-256 of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(folder: Path, pattern: str = "*") -> dict[str, str]:
    """The SHA-256 of each file under a folder by relative path, less hidden ones such as `.git`."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob(pattern)) if path.is_file())
    return {
        path.as_posix(): file_digest(folder / path)
        for path in paths
        if not any(part.startswith(".") for part in path.parts)
    }


def decode(content: bytes, path: Path, *, keep_line_ends: bool = False) -> str:
    """Text with `\\n` line ends, from Unicode or from what Windows calls ANSI."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif content.startswith(codecs.BOM_UTF8) or _mostly_utf8(content):
        encoding = "utf-8-sig"
    else:
        encoding = "cp1252"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is damaged: byte {error.start} is not text.") from error
    return text if keep_line_ends else text.replace("\r\n", "\n").replace("\r", "\n")


def _mostly_utf8(content: bytes) -> bool:
    # A stray byte among UTF-8 is damage; reading it all as ANSI would garble the rest unnoticed.
    return content.isascii() or not content.decode("utf-8", errors="ignore").isascii()


def write_atomically(path: Path, text: str) -> None:
    """Leave the old file or the new one, whenever the process or the machine stops."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
