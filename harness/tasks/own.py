"""Tasks on a user's own corpus, each of which stands in the leaderboard under that corpus's name."""

from pathlib import Path

from harness.corpora.aspect import PairCorpus
from harness.corpora.brat import read_brat
from harness.corpora.pairs import folds_of, group_names, tested_groups
from harness.errors import UsageError
from harness.tables.labelled import read_labelled_pairs
from harness.tasks.base import Task
from harness.tasks.graded import GradedTask
from harness.tasks.similarity import SimilarityTask
from harness.tasks.structure import StructureTask


def pairs(data: Path | None) -> Task:
    """Your own labelled pairs, binary or graded, in the file that --data names."""
    if data is None or data.is_dir():
        raise UsageError("The task pairs needs --data FILE, with two columns of texts and one of labels.")
    found, name = read_labelled_pairs(data), f"pairs:{data.stem}"
    if len({each.similar for each in found.examples}) < 2:
        raise UsageError(f"{data} needs both similar and dissimilar pairs.")
    groups = group_names(found.examples)
    if not found.graded:
        corpus = PairCorpus(found.examples, folds_of(groups))
        return SimilarityTask(name, corpus, groups=groups, rows=found.rows)
    folds = {group: f"fold {n}" for n, tested in enumerate(tested_groups(groups)) for group in tested}
    return GradedTask(name, found.examples, groups=[folds[group] for group in groups], rows=found.rows)


def brat(data: Path | None) -> Task:
    """Your own argument graphs: brat files under train, test and perhaps dev, in the folder of --data."""
    if data is None:
        raise UsageError("The task brat needs --data DIR, with the folders train and test.")
    return StructureTask(f"brat:{data.resolve().name}", read_brat(data))
