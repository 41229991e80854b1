"""The corpora that the built-in tasks use, and the state of each on this machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.corpora.aspect import PACKAGED, UKP, read_ukp
from harness.corpora.google import GOOGLE, read_test
from harness.corpora.source import Source, data_folder
from harness.errors import UsageError, unknown

_SIZES: dict[Source, Callable[[Path], str]] = {
    UKP: lambda folder: f"{len(read_ukp(folder).examples):,} pairs",
    GOOGLE: lambda folder: f"{len(read_test(folder)):,} test sentences",
}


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
    folder = data_folder(data)
    sources = {source.name: source for source in _SIZES}
    for name in fetch:
        if name not in sources:
            raise unknown("downloadable corpus", name, sources)
        sources[name].locate(folder)
    sample = CorpusState("sample", "ready", str(PACKAGED), "Apache-2.0", "Model-written and model-labelled.")
    return [*(CorpusState(s.name, *_state(s, folder), s.licence, s.citation) for s in _SIZES), sample]


def _state(source: Source, data: Path | None) -> tuple[str, str]:
    folder = source.find(data)
    if folder is None:
        return "missing", f"Downloaded on first use from {source.url}"
    try:
        return "ready", f"{_SIZES[source](folder)} in {folder}"
    except UsageError as error:
        return "damaged", str(error)
