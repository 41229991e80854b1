"""Hashing, and reading and writing files safely."""

import codecs
import hashlib
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from harness.errors import UsageError

_BLOCK = 2**20
_NOT_SPACE = re.compile(r"\S")
_ANSI = "latin-1"
# Windows-1252, but with the five bytes that Python's table refuses and Windows reads.
_AS_ON_WINDOWS = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_UNDECODED = re.compile("[\0\udc80-\udcff]")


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


def decode(content: bytes, path: Path, *, keep_line_ends: bool = False) -> str:
    """Text with `\\n` line ends, from Unicode or from what Windows calls ANSI."""
    try:
        text = content.decode(encoding := _encoding(content[:_BLOCK], [content]))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is damaged: byte {error.start} is not text.") from error
    text = text.translate(_AS_ON_WINDOWS) if encoding == _ANSI else text
    return text if keep_line_ends else text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> Callable[[], Iterator[str]]:
    """Like `decode`, but line by line. Each call of the result starts at the first line."""
    with path.open("rb") as file:
        start = file.read(_BLOCK)
        encoding = _encoding(start, chain([start], iter(partial(file.read, _BLOCK), b"")))

    def lines() -> Iterator[str]:
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            try:
                for number, line in enumerate(file, 1):
                    if _UNDECODED.search(line):
                        raise UsageError(f"line {number} holds bytes that are not text. Save it as UTF-8")
                    # Files that were joined end to end have a byte-order mark each.
                    yield line.translate(_AS_ON_WINDOWS) if encoding == _ANSI else line.lstrip("\ufeff")
            except UnicodeError as error:
                raise UsageError(f"it is not whole {encoding} text") from error

    return lines


def json_values(text: str) -> Iterator[Any]:
    """JSON values one after another, whether each takes one line or many."""
    decoder, position = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        yield value


def _encoding(start: bytes, blocks: Iterable[bytes]) -> str:
    # It knows byte-order marks, and the zeros that give away wide encodings without one.
    if (found := json.detect_encoding(start)) != "utf-8":
        return found
    # A stray byte among UTF-8 is damage, and two ANSI bytes can be UTF-8 by chance. So the majority decides.
    decoder, beyond_ascii, stray = codecs.getincrementaldecoder("utf-8")("surrogateescape"), 0, 0
    for text in chain(map(decoder.decode, blocks), map(decoder.decode, [b""], [True])):
        beyond_ascii += len(text) - len(text.encode("ascii", "ignore"))
        stray += len(_STRAY_BYTE.findall(text))
    return _ANSI if stray > beyond_ascii - stray else found


def check_unused(folder: Path, shown: object, option: str = "--out") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            f"{shown} already exists and is not an empty folder. Remove it, or choose another {option}."
        )


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A folder to fill, which takes the place of `folder` if the block finishes."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        (new := Path(scratch) / "new").mkdir()
        yield new
        if folder.exists():
            folder.rmdir()
        new.rename(folder)


def write_atomically(path: Path, text: str) -> None:
    with new_file(path) as file:
        file.write(text)


@contextmanager
def new_file(path: Path) -> Iterator[TextIO]:
    with new_path(path) as new, new.open("w", encoding="utf-8", newline="\n") as file:
        yield file


@contextmanager
def new_path(path: Path) -> Iterator[Path]:
    """A file to write. The old one or the new one is left, whenever the process or the machine stops."""
    if path.exists() and not path.is_file():
        # A pipe or a device must not be replaced.
        yield path
        return
    (path := path.resolve()).parent.mkdir(parents=True, exist_ok=True)
    new = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        new.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    try:
        yield new
        with new.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, new)
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)
