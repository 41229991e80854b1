"""The corpora that the kinds announce."""

from pathlib import Path

from harness.api.errors import CorpusUnavailableError, unknown
from harness.engine.registry import Registry
from harness.storage.downloads import Source


def sources(registry: Registry) -> dict[str, Source]:
    return {source.name: source for kind in registry.kinds.values() for source in kind.corpora}


def find_source(registry: Registry, name: str) -> Source:
    if name not in (known := sources(registry)):
        raise unknown("downloadable corpus", name, known)
    return known[name]


def find_corpus(registry: Registry, name: str, data: Path | None) -> Path:
    """A corpus's folder, without downloading it."""
    if (folder := find_source(registry, name).find(data)) is None:
        raise CorpusUnavailableError(f"'{name}' was not found. Get it with `harness data --fetch {name}`.")
    return folder
