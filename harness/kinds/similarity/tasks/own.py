"""Tasks on a user's own corpus, each of which stands in the leaderboard under that corpus's name."""

from pathlib import Path

from harness.api.errors import UsageError
from harness.api.tasks import Task
from harness.kinds.similarity.corpora.folds import folds_of, group_names, tested_groups
from harness.kinds.similarity.corpora.labelled import read_labelled_pairs
from harness.kinds.similarity.corpora.ukp import PairCorpus
from harness.kinds.similarity.pairs import texts_of
from harness.kinds.similarity.tasks.binary import SimilarityTask
from harness.kinds.similarity.tasks.graded import GradedTask
from harness.tables.options import Reading


def pairs(data: Path | None, reading: Reading) -> Task:
    """Your own labelled pairs, binary or graded, in the file that --data names."""
    if data is None or data.is_dir():
        raise UsageError("The task pairs needs --data FILE, with two columns of texts and one of labels.")
    labelled, name = read_labelled_pairs(data, reading), f"pairs:{data.stem}"
    if len({example.similar for example in labelled.examples}) < 2:
        raise UsageError(f"{data} needs both similar and dissimilar pairs.")
    given = [example.pair for example in labelled.examples]
    groups = group_names([pair.topic for pair in given], [*map(texts_of, given)])
    if not labelled.graded:
        corpus = PairCorpus(labelled.examples, folds_of(groups))
        return SimilarityTask(name, corpus, groups=groups, rows=labelled.rows)
    folds = {group: f"fold {n}" for n, tested in enumerate(tested_groups(groups)) for group in tested}
    return GradedTask(name, labelled.examples, groups=[folds[group] for group in groups], rows=labelled.rows)
