"""Folders for unfinished work. Those that a killed process leaves are cleared by the next."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from harness.api.errors import full_disk_behind

_PREFIX = ".harness-scratch-"
_CANNOT_LOCK = (OSError, NotImplementedError)

_own: set[Path] = set()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder among the system's temporary files, which lasts for the block."""
    place = Path(tempfile.gettempdir())
    with _locked_folder(place, 0o700) as folder, _naming(place, folder):
        yield folder


@contextmanager
def beside(path: Path) -> Iterator[Path]:
    """A temporary place on the same disk as `path`. If it cannot be written, the error names `path`."""
    with ExitStack() as stack:
        try:
            # On Windows, what is moved out of a private folder would stay private.
            folder = stack.enter_context(_locked_folder(path.parent, 0o777))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        with _naming(path, folder):
            yield folder / path.name


@contextmanager
def _naming(path: Path, folder: Path) -> Iterator[None]:
    """A failed write names no file, and the user does not know the scratch folder's name."""
    try:
        yield
    except Exception as error:
        # The block may also write elsewhere, such as in the cache, and that has named its own place.
        full = full_disk_behind(error)
        if full and (not full.filename or Path(full.filename).is_relative_to(folder)):
            raise OSError(full.errno, full.strerror, str(path)) from error
        raise


@contextmanager
def _locked_folder(place: Path, mode: int) -> Iterator[Path]:
    """A lock file beside it says that it is in use, as the system frees a lock however its process ends."""
    place.mkdir(parents=True, exist_ok=True)
    for lock_file in place.glob(f"{_PREFIX}*.lock"):
        with suppress(*_CANNOT_LOCK), FileLock(lock_file, timeout=0):
            _remove(lock_file.with_suffix(""))
    folder = place / f"{_PREFIX}{uuid.uuid4().hex}"
    lock = FileLock(f"{folder}.lock", thread_local=False)
    _own.add(folder)
    try:
        # Some network drives have no locks. There, nothing is taken for a leftover either.
        with suppress(*_CANNOT_LOCK):
            lock.acquire()
        folder.mkdir(mode)
        yield folder
    finally:
        lock.release()
        _remove(folder)
        _own.discard(folder)


def remove_own_scratch() -> None:
    """For a process that is about to end without leaving its blocks."""
    for folder in [*_own]:
        _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    # If a file in it is still open, Windows keeps the folder, and the lock file leads the next process to it.
    with suppress(OSError):
        if not folder.exists():
            Path(f"{folder}.lock").unlink()
