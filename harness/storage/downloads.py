"""Finding a corpus: in the user's data folder, else in the cache, else at its official address."""

import logging
import os
import shutil
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import urlparse

from filelock import FileLock

from harness.api.errors import CorpusUnavailableError, HarnessError, UsageError, raise_if_disk_full
from harness.storage.cache import cache_root
from harness.storage.hashing import file_digest
from harness.storage.scratch import beside

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10


def data_folder(data: str | Path | None) -> Path | None:
    """The folder that the user named, by argument or by `HARNESS_DATA`. Some tasks take a file."""
    named = data or os.environ.get("HARNESS_DATA")
    if not named:
        return None
    if not (folder := Path(named).expanduser()).exists():
        raise UsageError(f"The data folder or file {named} does not exist.")
    return folder


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    licence: str
    citation: str
    url: str
    contents: tuple[str, ...]
    """Patterns for the files to keep of what `url` gives, directly or inside a zip archive."""
    other_urls: tuple[str, ...] = ()
    """Of further files, which keep their names."""
    archive_folder: str = ""
    """The archive's folder that has them, if others have files of the same names."""
    alternatives: tuple[str, ...] = ()
    """Patterns for files that can stand in for those."""
    verify: Callable[[Path], None] | None
    """Raises `HarnessError` unless a folder holds the official corpus. None if it must be got by hand."""
    size: Callable[[Path], str]
    """Reads the corpus in a folder, and says how large it is."""
    downloaded: str = "on first use"
    packaged: Path | None = None
    """The folder of a corpus that ships with the package."""

    @property
    def cache(self) -> Path:
        return cache_root() / "corpora" / self.name

    def find(self, data: Path | None) -> Path | None:
        if self.packaged:
            return self.packaged
        if data is not None and not data.is_dir():
            raise UsageError(
                f"{data} is not a folder of corpora. For your own file, name its task, as in --task pairs."
            )
        folders = [self.cache] if data is None else [data / self.name, self.cache]
        if data is not None and data.resolve().name == self.name:
            folders.insert(1, data)
        patterns = (*self.contents, *self.alternatives)
        return next(
            (folder for folder in folders if any(any(folder.glob(pattern)) for pattern in patterns)), None
        )

    def locate(self, data: Path | None) -> Path:
        """The corpus's folder. The corpus is downloaded if it is missing, or damaged in the cache."""
        folder = self.find(data)
        if self.verify is None:
            if folder is None:
                raise CorpusUnavailableError(f"The corpus '{self.name}' was not found.\n{self._how(data)}")
            return folder
        if folder is None:
            return self._fetch(data, self.verify, "was not found")
        # Outside the cache a file may have been saved another way, so its reader judges its content.
        if folder == self.cache and any(folder.glob(self.contents[0])):
            try:
                self.verify(folder)
            except HarnessError:
                return self._fetch(data, self.verify, f"is damaged in {folder}")
        return folder

    def _fetch(self, data: Path | None, verify: Callable[[Path], None], reason: str) -> Path:
        log.info("The corpus '%s' %s. Downloading it.", self.name, reason)
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            with beside(self.cache) as folder:
                self._unpack(self._download(folder.with_suffix(".download")), folder)
                for url in self.other_urls:
                    replace(self, url=url)._download(folder / PurePosixPath(url).name)
                verify(folder)
                self._install(folder)
        except (OSError, zipfile.BadZipFile, HarnessError) as error:
            raise_if_disk_full(error)
            cause = str(error).rstrip(".") if isinstance(error, HarnessError) else type(error).__name__
            raise CorpusUnavailableError(
                f"The corpus '{self.name}' {reason}, and the download from {urlparse(self.url).hostname} "
                f"failed ({cause}).\n{self._how(data)}"
            ) from error
        return self.cache

    def _how(self, data: Path | None) -> str:
        place = data / self.name if data else self.cache
        others = "".join(f"\nand {url}" for url in self.other_urls)
        return f"Get {', '.join(self.contents)} from {self.url}{others}\nand put it in {place}"

    def _download(self, path: Path) -> Path:
        import pooch

        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, progressbar=sys.stderr.isatty())
        downloader(self.url, str(path), None)
        return path

    def _unpack(self, download: Path, folder: Path) -> None:
        folder.mkdir()
        if not zipfile.is_zipfile(download):
            if "*" in self.contents[0]:
                raise HarnessError("what arrived is not a zip archive")
            download.rename(folder / self.contents[0])
            return
        with zipfile.ZipFile(download) as archive:
            for pattern in self.contents:
                members = [PurePosixPath(name) for name in archive.namelist()]
                wanted = [
                    member
                    for member in members
                    if member.match(str(PurePosixPath(self.archive_folder, pattern)))
                    and not member.name.startswith(".")
                ]
                if not wanted:
                    raise HarnessError(f"the archive holds no {pattern}")
                # The archive decides a file's base name only, so nothing lands outside the folder.
                (parent := (folder / pattern).parent).mkdir(exist_ok=True)
                for member in wanted:
                    with archive.open(str(member)) as packed, (parent / member.name).open("wb") as file:
                        shutil.copyfileobj(packed, file)

    def _install(self, folder: Path) -> None:
        # One by one, because the user may keep other files there, such as more training data.
        with FileLock(self.cache.with_suffix(".lock")):
            for file in [path for path in folder.rglob("*") if path.is_file()]:
                (place := self.cache / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                file.replace(place)


def has_checksum(file: str, sha256: str) -> Callable[[Path], None]:
    def verify(folder: Path) -> None:
        if file_digest(folder / file) != sha256:
            raise HarnessError(f"{file} has the wrong checksum")

    return verify
