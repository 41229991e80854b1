"""Hashes of values, files and folders."""

import hashlib
import json
from pathlib import Path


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


def code_digest(source: Path) -> str:
    """Of a lone file, or of every module of a package."""
    return digest(checksums(source, "*.py")) if source.is_dir() else file_digest(source)
