"""From bytes to text, in whichever encoding a file was saved."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from harness.api.errors import UsageError

_BLOCK = 2**20
_NOT_SPACE = re.compile(r"\S")
_ANSI = "latin-1"
# Windows-1252, but with the five bytes that Python's table refuses and Windows reads.
_AS_ON_WINDOWS = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_UNDECODED = re.compile("[\0\udc80-\udcff]")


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
