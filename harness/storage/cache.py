"""The disk cache. An entry is a folder that appears whole, and is made again if it is damaged."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from harness.storage.hashing import checksums, digest
from harness.storage.scratch import beside

log = logging.getLogger(__name__)

_CHECKSUMS = ".checksums.json"


def cache_root() -> Path:
    return Path(os.environ.get("HARNESS_CACHE") or user_cache_path("argument-harness")).expanduser()


def model_folder(system: str) -> Path:
    """Where `harness train` saves a system if it is given no folder."""
    return cache_root() / "models" / system


def cached_folder(section: str, key: str, fill: Callable[[Path], object], *, fresh: bool = False) -> Path:
    """The entry for a key, which `fill` writes unless an intact one exists."""
    with _locked(section, key) as folder:
        if folder.exists() and not fresh:
            if _intact(folder):
                return folder
            log.warning("The cache entry %s is damaged. Making it again.", folder)
        _replace(folder, fill)
        return folder


def is_cached(section: str, key: str) -> bool:
    with _locked(section, key) as folder:
        return _intact(folder)


def stored_per_text(
    key: str, texts: Sequence[str], compute: Callable[[Sequence[str]], Sequence[Any]]
) -> list[Any]:
    """Results as JSON Lines, added as they come. A line that is damaged is worked out again."""
    with _locked("texts", key) as folder:
        path, found = folder.with_suffix(".jsonl"), {}
        wanted = {digest(text)[:32]: text for text in texts}
        with path.open("a+", encoding="ascii", errors="replace") as file:
            file.seek(0)
            for line in (line for line in file if line[2:34] in wanted):
                with suppress(ValueError):
                    name, value, check = json.loads(line)
                    if check == digest(value)[:8]:
                        found[wanted[name]] = value
            missing = {name: text for name, text in wanted.items() if text not in found}
            for name, value in zip(missing, compute([*missing.values()]) if missing else (), strict=True):
                file.write("\n" + json.dumps([name, value, digest(value)[:8]]))
                found[missing[name]] = json.loads(json.dumps(value))
    return [found[text] for text in texts]


@contextmanager
def resumable_folder(key: str, remove: Callable[[Path], object] = shutil.rmtree) -> Iterator[Path]:
    """A folder for unfinished work. It is kept if the block is interrupted."""
    with _locked("checkpoints", key) as folder:
        folder.mkdir(exist_ok=True)
        yield folder
        remove(folder)


@contextmanager
def _locked(section: str, key: str) -> Iterator[Path]:
    folder = cache_root() / section / key[:24]
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        log.info("Waiting for another run that is writing %s", folder)
        lock.acquire()
    try:
        yield folder
    finally:
        lock.release()


def _intact(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _CHECKSUMS).read_bytes()) == checksums(folder))
    except (OSError, ValueError):
        return False


def _replace(folder: Path, fill: Callable[[Path], object]) -> None:
    with beside(folder) as partial:
        partial.mkdir()
        fill(partial)
        (partial / _CHECKSUMS).write_text(json.dumps(checksums(partial)), encoding="utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
