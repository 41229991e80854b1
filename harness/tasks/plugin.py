"""The built-in tasks, announced as any plugin's are."""

import logging
from collections.abc import Callable
from pathlib import Path

from harness.corpora import aspect, google
from harness.hooks import hookimpl
from harness.tasks.base import Task
from harness.tasks.compression import CompressionTask
from harness.tasks.published import COMPRESSION_FIGURES, UKP_FIGURES
from harness.tasks.similarity import SimilarityTask

log = logging.getLogger(__name__)

_OFFICIAL_UKP = "a60adcbf6af50d332587f6aea3c3272fc5c61f9a1c9ab44a52dbe69f7e3304c1"
_OFFICIAL_COMPRESSION = "122445f0e87ca1ff2e21ab2ad659dcda1b0934ccc9c4b06cc8eebccf2cc08169"


def ukp(data: Path | None) -> Task:
    """Argument similarity on UKP ASPECT, in its four cross-topic folds."""
    folder = aspect.UKP.locate(data)
    corpus = aspect.read_ukp(folder)
    if corpus.fingerprint == _OFFICIAL_UKP:
        return SimilarityTask("ukp", corpus, UKP_FIGURES)
    return SimilarityTask(_variant_name("ukp", corpus.fingerprint, folder), corpus)


def sample() -> Task:
    """The ukp protocol on a small model-written, model-labelled corpus. Not a benchmark."""
    return SimilarityTask("sample", aspect.read_sample())


def compression(data: Path | None) -> Task:
    """Sentence compression on the Google corpus."""
    folder = google.GOOGLE.locate(data)
    test = google.read_test(folder)
    if (fingerprint := google.fingerprint(test)) == _OFFICIAL_COMPRESSION:
        return CompressionTask("compression", folder, test, COMPRESSION_FIGURES)
    return CompressionTask(_variant_name("compression", fingerprint, folder), folder, test)


def _variant_name(task: str, fingerprint: str, folder: Path) -> str:
    name = f"{task}:{fingerprint[:8]}"
    log.warning(
        "The corpus in %s differs from the official one: it is edited or damaged. "
        "Its scores stand under '%s', and cannot be compared with those of '%s'.",
        folder,
        name,
        task,
    )
    return name


@hookimpl
def register_tasks(register: Callable[[str, Callable[..., Task]], None]) -> None:
    register("ukp", ukp)
    register("sample", sample)
    register("compression", compression)
