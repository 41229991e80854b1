"""The built-in tasks, announced as any plugin's are."""

from collections.abc import Callable
from pathlib import Path

from harness.api.hooks import hookimpl
from harness.api.tasks import Task, leaderboard_name
from harness.engine.published import AFS_FIGURES, UKP_FIGURES
from harness.kinds.similarity.corpora import ukp as aspect
from harness.kinds.similarity.corpora.afs import AFS, read_afs
from harness.kinds.similarity.tasks import graded, own
from harness.kinds.similarity.tasks.binary import SimilarityTask
from harness.kinds.similarity.tasks.clustering import ClusteringTask

_UKP = "ca0876731b17963a608688e4bc4ca9054ea9034b600d67e1a0963e989023ecd4"
_AFS = "219a20d0444cea3b26125765fc7001be182ec3e7daae496cc9eee88c04d0006c"


def ukp(data: Path | None) -> Task:
    """Argument similarity on UKP ASPECT, in its four cross-topic folds."""
    corpus = aspect.read_ukp(folder := aspect.UKP.locate(data))
    name = leaderboard_name("ukp", corpus.fingerprint, _UKP, folder)
    return SimilarityTask(name, corpus, UKP_FIGURES if name == "ukp" else ())


def ukp_clustering(data: Path | None) -> Task:
    """The ukp pairs, called similar if average-linkage clustering puts them together."""
    corpus = aspect.read_ukp(folder := aspect.UKP.locate(data))
    name = leaderboard_name("ukp-clustering", corpus.fingerprint, _UKP, folder)
    return ClusteringTask(name, corpus)


def afs(data: Path | None) -> Task:
    """Graded similarity on Argument Facet Similarity, across its three topics. Choose designs here."""
    examples = read_afs(folder := AFS.locate(data))
    name = leaderboard_name("afs", graded.fingerprint(examples), _AFS, folder)
    return graded.GradedTask(name, examples, AFS_FIGURES if name == "afs" else ())


def sample() -> Task:
    """The ukp protocol on a small model-written, model-labelled corpus. Not a benchmark."""
    return SimilarityTask("sample", aspect.read_sample())


@hookimpl
def register_tasks(register: Callable[[str, Callable[..., Task]], None]) -> None:
    register("ukp", ukp)
    register("ukp-clustering", ukp_clustering)
    register("afs", afs)
    register("sample", sample)
    register("pairs", own.pairs)
