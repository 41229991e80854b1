"""Hashes of values, files and folders."""

import hashlib
import json
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path

Case = Callable[[str], str]
"""What the hash of an example does with its capitals."""


def digest(*parts: object) -> str:
    """The SHA-256 of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def value_digest(value: object) -> str:
    """Of any object, by its content. A `repr` may show an address, or only a part, as an array's does."""
    import joblib

    try:
        return str(joblib.hash(value, "sha1"))
    except Exception:
        # What cannot be taken apart, such as an open file, is like nothing that was seen before.
        return secrets.token_hex()


def named_content(value: object) -> Iterator[object]:
    """The hashes of each file and folder that a JSON value names, at any depth or between commas."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from named_content(part)
    elif isinstance(value, str):
        # A text such as "/" or "." is far likelier to be a separator than a folder.
        for name in dict.fromkeys(n for n in (value, *value.split(",")) if any(map(str.isalnum, n))):
            # Unlike those of `Path`, these functions take any text.
            if os.path.isfile(path := os.path.expanduser(name.strip())):  # noqa: PTH111, PTH113
                yield file_digest(Path(path))
            elif os.path.isdir(path):  # noqa: PTH112
                yield checksums(Path(path))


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
