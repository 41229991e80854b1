"""The built-in tasks, announced as any plugin's are."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from harness.corpora import aspect, google
from harness.corpora.afs import AFS, read_afs
from harness.corpora.cdcp import CDCP, read_cdcp
from harness.graphs import fingerprint
from harness.hooks import hookimpl
from harness.results.schema import Published
from harness.tasks import graded, own
from harness.tasks.base import Task
from harness.tasks.clustering import ClusteringTask
from harness.tasks.compression import CompressionTask
from harness.tasks.published import AFS_FIGURES, CDCP_FIGURES, COMPRESSION_FIGURES, UKP_FIGURES
from harness.tasks.similarity import SimilarityTask
from harness.tasks.structure import StructureTask

log = logging.getLogger(__name__)

_UKP = "ca0876731b17963a608688e4bc4ca9054ea9034b600d67e1a0963e989023ecd4"
_OFFICIAL: dict[str, tuple[str, Sequence[Published]]] = {
    "ukp": (_UKP, UKP_FIGURES),
    "ukp-clustering": (_UKP, ()),
    "afs": ("219a20d0444cea3b26125765fc7001be182ec3e7daae496cc9eee88c04d0006c", AFS_FIGURES),
    "compression": ("122445f0e87ca1ff2e21ab2ad659dcda1b0934ccc9c4b06cc8eebccf2cc08169", COMPRESSION_FIGURES),
    "cdcp": ("83e4ae89b9b30d2cc2b787c10adaf79daa9d2d15336b5e873145158bb27f0d1d", CDCP_FIGURES),
    "cdcp-unmerged": ("964b363c78822a06edc9789b88a76c9d6be57f46bab1d85c33369637bd9cfbd2", ()),
}


def ukp(data: Path | None) -> Task:
    """Argument similarity on UKP ASPECT, in its four cross-topic folds."""
    corpus = aspect.read_ukp(folder := aspect.UKP.locate(data))
    name, figures = _standing("ukp", corpus.fingerprint, folder)
    return SimilarityTask(name, corpus, figures)


def ukp_clustering(data: Path | None) -> Task:
    """The ukp pairs, called similar if average-linkage clustering puts them together."""
    corpus = aspect.read_ukp(folder := aspect.UKP.locate(data))
    name, figures = _standing("ukp-clustering", corpus.fingerprint, folder)
    return ClusteringTask(name, corpus, figures)


def afs(data: Path | None) -> Task:
    """Graded similarity on Argument Facet Similarity, across its three topics. Choose designs here."""
    examples = read_afs(folder := AFS.locate(data))
    name, figures = _standing("afs", graded.fingerprint(examples), folder)
    return graded.GradedTask(name, examples, figures)


def sample() -> Task:
    """The ukp protocol on a small model-written, model-labelled corpus. Not a benchmark."""
    return SimilarityTask("sample", aspect.read_sample())


def compression(data: Path | None) -> Task:
    """Sentence compression on the Google corpus."""
    test = google.read_test(folder := google.GOOGLE.locate(data))
    name, figures = _standing("compression", google.fingerprint(test), folder)
    return CompressionTask(name, folder, test, figures)


def cdcp(data: Path | None) -> Task:
    """Argument structure on CDCP, with the spans given and merged as is standard."""
    return _structure("cdcp", data, merged=True)


def cdcp_unmerged(data: Path | None) -> Task:
    """CDCP with its spans as annotated, like those of new text. Not comparable with cdcp."""
    return _structure("cdcp-unmerged", data, merged=False)


def _structure(task: str, data: Path | None, *, merged: bool) -> Task:
    corpus = read_cdcp(folder := CDCP.locate(data), merged=merged)
    name, figures = _standing(task, fingerprint(corpus.train, corpus.dev, corpus.test), folder)
    return StructureTask(name, corpus, figures)


def _standing(task: str, found: str, folder: Path) -> tuple[str, Sequence[Published]]:
    """The name that a corpus's scores stand under, and the figures that they can be compared with."""
    official, figures = _OFFICIAL[task]
    if found == official:
        return task, figures
    name = f"{task}:{found[:8]}"
    log.warning(
        "The corpus in %s differs from the official one: it is edited or damaged. "
        "Its scores stand under '%s', and cannot be compared with those of '%s'.",
        folder,
        name,
        task,
    )
    return name, ()


@hookimpl
def register_tasks(register: Callable[[str, Callable[..., Task]], None]) -> None:
    register("ukp", ukp)
    register("ukp-clustering", ukp_clustering)
    register("afs", afs)
    register("sample", sample)
    register("compression", compression)
    register("cdcp", cdcp)
    register("cdcp-unmerged", cdcp_unmerged)
    register("pairs", own.pairs)
    register("brat", own.brat)
