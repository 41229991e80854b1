"""Finding a corpus: in the user's data folder, else in the cache, else at its official address."""

import logging
import os
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlparse

from harness.cache import cache_root
from harness.errors import CorpusUnavailableError, HarnessError, UsageError
from harness.files import file_digest

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10


def data_folder(data: str | Path | None) -> Path | None:
    """The folder that the user named, by argument or by `HARNESS_DATA`."""
    named = data or os.environ.get("HARNESS_DATA")
    if not named:
        return None
    if not (folder := Path(named).expanduser()).is_dir():
        raise UsageError(f"The data folder {named} does not exist, or is not a folder.")
    return folder


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    licence: str
    citation: str
    url: str
    file: str
    """What `url` gives, directly or inside a zip archive."""
    sha256: str
    alternatives: tuple[str, ...] = ()
    """Files that can stand in for `file`."""

    @property
    def cache(self) -> Path:
        return cache_root() / "corpora" / self.name

    def find(self, data: Path | None) -> Path | None:
        folders = [self.cache] if data is None else [data / self.name, self.cache]
        if data is not None and data.resolve().name == self.name:
            folders.insert(1, data)
        names = (self.file, *self.alternatives)
        return next((folder for folder in folders if any((folder / name).is_file() for name in names)), None)

    def locate(self, data: Path | None) -> Path:
        """The corpus's folder. The corpus is downloaded if it is missing, or damaged in the cache."""
        folder = self.find(data)
        if folder is None:
            return self._fetch(data, "was not found")
        # Outside the cache a file may have been saved another way, so its reader judges its content.
        if (
            folder == self.cache
            and (file := folder / self.file).is_file()
            and file_digest(file) != self.sha256
        ):
            return self._fetch(data, f"is damaged in the cache ({file})")
        return folder

    def _fetch(self, data: Path | None, reason: str) -> Path:
        log.info("The corpus '%s' %s. Downloading it.", self.name, reason)
        self.cache.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
                self._download(Path(scratch) / "download").replace(self.cache / self.file)
        except (OSError, zipfile.BadZipFile, HarnessError) as error:
            cause = error if isinstance(error, HarnessError) else type(error).__name__
            raise CorpusUnavailableError(
                f"The corpus '{self.name}' {reason}, and the download from {urlparse(self.url).hostname} "
                f"failed ({cause}).\nGet {self.file} from {self.url}\n"
                f"and put it in {data / self.name if data else self.cache}"
            ) from error
        return self.cache

    def _download(self, path: Path) -> Path:
        import pooch

        pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, progressbar=sys.stderr.isatty())(
            self.url, str(path), None
        )
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                members = [name for name in archive.namelist() if PurePosixPath(name).name == self.file]
                if not members:
                    raise HarnessError(f"the archive holds no {self.file}")
                content = archive.read(members[0])
            path.write_bytes(content)
        if file_digest(path) != self.sha256:
            raise HarnessError("what arrived has the wrong checksum")
        return path
