"""Embeddings on disk, by text, so that an edited file or an interrupted pass costs only what is new."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from harness.api.components import Floats
from harness.api.progress import between_steps, progress
from harness.storage.atomic import new_path
from harness.storage.cache import locked

log = logging.getLogger(__name__)

_TEXTS_A_FILE = 2000


def cached_embeddings(
    revision: str, texts: Sequence[str], embed: Callable[[Sequence[str]], Floats]
) -> Floats:
    """A row for each of the texts, which are distinct, and at least one."""
    missing, vectors = {_name(text): row for row, text in enumerate(texts)}, None

    def parts(folder: Path) -> Iterator[tuple[list[int], Floats]]:
        for path in sorted(folder.glob("*.npz")):
            yield from _read(path, missing)
        names = [*missing]
        for start in progress(range(0, len(names), _TEXTS_A_FILE), "Embedding"):
            rows = [missing[name] for name in names[start : start + _TEXTS_A_FILE]]
            with between_steps(lambda: None):
                found = embed([texts[row] for row in rows])
            with new_path(folder / f"{names[start]}.npz") as path:
                np.savez(path, names=names[start : start + _TEXTS_A_FILE], vectors=found)
            yield rows, found

    with locked("embeddings", revision) as folder:
        for rows, found in parts(folder):
            vectors = np.empty((len(texts), found.shape[1]), np.float32) if vectors is None else vectors
            vectors[rows] = found
    assert vectors is not None
    return vectors


def _read(path: Path, missing: dict[str, int]) -> Iterator[tuple[list[int], Floats]]:
    """The rows that the file has, which it takes out of `missing`. A zip file checks its own content."""
    try:
        with path.open("rb") as file, np.load(file) as saved:
            places = {name: place for place, name in enumerate(saved["names"].tolist()) if name in missing}
            vectors = saved["vectors"][[*places.values()]] if places else None
    except (BadZipFile, EOFError, KeyError, NotImplementedError, OSError, ValueError):
        log.warning("The cache entry %s is damaged. Making it again.", path)
        path.unlink()
        return
    if vectors is not None:
        yield [*map(missing.pop, places)], vectors


def _name(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()
