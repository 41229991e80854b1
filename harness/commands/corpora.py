"""The corpora that the built-in tasks use, and the state of each on this machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import CorpusUnavailableError, UsageError, unknown
from harness.kinds.compression.google import GOOGLE, read_test
from harness.kinds.similarity.corpora.afs import AFS, read_afs
from harness.kinds.similarity.corpora.glove import GLOVE
from harness.kinds.similarity.corpora.ukp import PACKAGED, UKP, read_ukp
from harness.kinds.structure.cdcp import CDCP, read_cdcp
from harness.storage.downloads import Source, data_folder

_SIZES: dict[Source, Callable[[Path], str]] = {
    UKP: lambda folder: f"{len(read_ukp(folder).examples):,} pairs",
    AFS: lambda folder: f"{len(read_afs(folder)):,} pairs",
    GOOGLE: lambda folder: f"{len(read_test(folder)):,} test sentences",
    CDCP: lambda folder: f"{len(read_cdcp(folder).test):,} test comments",
    GLOVE: lambda folder: "Word vectors",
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
    for name in fetch:
        _source(name).locate(folder)
    sample = CorpusState("sample", "ready", str(PACKAGED), "Apache-2.0", "Model-written and model-labelled.")
    return [*(CorpusState(s.name, *_state(s, folder), s.licence, s.citation) for s in _SIZES), sample]


def find_corpus(name: str, data: Path | None) -> Path:
    """A corpus's folder, without downloading it."""
    if (folder := _source(name).find(data)) is None:
        raise CorpusUnavailableError(f"'{name}' was not found. Get it with `harness data --fetch {name}`.")
    return folder


def _source(name: str) -> Source:
    sources = {source.name: source for source in _SIZES}
    if name not in sources:
        raise unknown("downloadable corpus", name, sources)
    return sources[name]


def _state(source: Source, data: Path | None) -> tuple[str, str]:
    folder = source.find(data)
    if folder is None:
        when = {GLOVE: "by `harness data --fetch glove`", AFS: "by hand"}.get(source, "on first use")
        return "missing", f"Downloaded {when} from {source.url}"
    try:
        return "ready", f"{_SIZES[source](folder)} in {folder}"
    except UsageError as error:
        return "damaged", str(error)
