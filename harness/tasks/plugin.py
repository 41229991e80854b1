"""The built-in tasks, announced as any plugin's are."""

import logging
from collections.abc import Callable
from pathlib import Path

from harness.corpora import aspect, google
from harness.corpora.afs import AFS, read_afs
from harness.corpora.cdcp import CDCP, read_cdcp
from harness.graphs import fingerprint
from harness.hooks import hookimpl
from harness.tasks import graded
from harness.tasks.base import Task
from harness.tasks.clustering import ClusteringTask
from harness.tasks.compression import CompressionTask
from harness.tasks.published import AFS_FIGURES, CDCP_FIGURES, COMPRESSION_FIGURES, UKP_FIGURES
from harness.tasks.similarity import SimilarityTask
from harness.tasks.structure import StructureTask

log = logging.getLogger(__name__)

_OFFICIAL_UKP = "ca0876731b17963a608688e4bc4ca9054ea9034b600d67e1a0963e989023ecd4"
_OFFICIAL_AFS = "219a20d0444cea3b26125765fc7001be182ec3e7daae496cc9eee88c04d0006c"
_OFFICIAL_COMPRESSION = "122445f0e87ca1ff2e21ab2ad659dcda1b0934ccc9c4b06cc8eebccf2cc08169"
_OFFICIAL_CDCP = "83e4ae89b9b30d2cc2b787c10adaf79daa9d2d15336b5e873145158bb27f0d1d"
_OFFICIAL_UNMERGED = "964b363c78822a06edc9789b88a76c9d6be57f46bab1d85c33369637bd9cfbd2"


def ukp(data: Path | None) -> Task:
    """Argument similarity on UKP ASPECT, in its four cross-topic folds."""
    folder = aspect.UKP.locate(data)
    corpus = aspect.read_ukp(folder)
    if corpus.fingerprint == _OFFICIAL_UKP:
        return SimilarityTask("ukp", corpus, UKP_FIGURES)
    return SimilarityTask(_variant_name("ukp", corpus.fingerprint, folder), corpus)


def ukp_clustering(data: Path | None) -> Task:
    """The ukp pairs, called similar if average-linkage clustering puts them together."""
    folder = aspect.UKP.locate(data)
    corpus = aspect.read_ukp(folder)
    if corpus.fingerprint == _OFFICIAL_UKP:
        return ClusteringTask("ukp-clustering", corpus)
    return ClusteringTask(_variant_name("ukp-clustering", corpus.fingerprint, folder), corpus)


def afs(data: Path | None) -> Task:
    """Graded similarity on Argument Facet Similarity, across its three topics. Choose designs here."""
    folder = AFS.locate(data)
    examples = read_afs(folder)
    if (found := graded.fingerprint(examples)) == _OFFICIAL_AFS:
        return graded.GradedTask("afs", examples, AFS_FIGURES)
    return graded.GradedTask(_variant_name("afs", found, folder), examples)


def sample() -> Task:
    """The ukp protocol on a small model-written, model-labelled corpus. Not a benchmark."""
    return SimilarityTask("sample", aspect.read_sample())


def compression(data: Path | None) -> Task:
    """Sentence compression on the Google corpus."""
    folder = google.GOOGLE.locate(data)
    test = google.read_test(folder)
    if (found := google.fingerprint(test)) == _OFFICIAL_COMPRESSION:
        return CompressionTask("compression", folder, test, COMPRESSION_FIGURES)
    return CompressionTask(_variant_name("compression", found, folder), folder, test)


def cdcp(data: Path | None) -> Task:
    """Argument structure on CDCP, with the spans given and merged as is standard."""
    folder = CDCP.locate(data)
    corpus = read_cdcp(folder)
    if (found := fingerprint(corpus.train, corpus.dev, corpus.test)) == _OFFICIAL_CDCP:
        return StructureTask("cdcp", corpus, CDCP_FIGURES)
    return StructureTask(_variant_name("cdcp", found, folder), corpus)


def cdcp_unmerged(data: Path | None) -> Task:
    """CDCP with its spans as annotated, like those of new text. Not comparable with cdcp."""
    folder = CDCP.locate(data)
    corpus = read_cdcp(folder, merged=False)
    if (found := fingerprint(corpus.train, corpus.dev, corpus.test)) == _OFFICIAL_UNMERGED:
        return StructureTask("cdcp-unmerged", corpus)
    return StructureTask(_variant_name("cdcp-unmerged", found, folder), corpus)


def _variant_name(task: str, found: str, folder: Path) -> str:
    name = f"{task}:{found[:8]}"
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
    register("ukp-clustering", ukp_clustering)
    register("afs", afs)
    register("sample", sample)
    register("compression", compression)
    register("cdcp", cdcp)
    register("cdcp-unmerged", cdcp_unmerged)
