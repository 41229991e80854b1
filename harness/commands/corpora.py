"""The state of each corpus on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import UsageError
from harness.engine.corpora import find_source, sources
from harness.engine.registry import Registry
from harness.storage.downloads import Source, data_folder


@dataclass(frozen=True)
class CorpusState:
    name: str
    state: str
    """`ready`, `missing` or `damaged`."""
    detail: str
    licence: str
    citation: str


def list_corpora(*, data: str | Path | None = None, fetch: Sequence[str] = ()) -> list[CorpusState]:
    """The state of each corpus, after downloading any of those named in `fetch` that are missing."""
    registry, folder = Registry(), data_folder(data)
    for name in fetch:
        find_source(registry, name).locate(folder)
    return [
        CorpusState(s.name, *_state(s, folder), s.licence, s.citation) for s in sources(registry).values()
    ]


def _state(source: Source, data: Path | None) -> tuple[str, str]:
    folder = source.find(data)
    if folder is None:
        return "missing", f"Downloaded {source.downloaded} from {source.url}"
    try:
        return "ready", f"{source.size(folder)} in {folder}"
    except UsageError as error:
        return "damaged", str(error)
