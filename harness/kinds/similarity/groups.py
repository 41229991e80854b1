"""Groups of like texts, numbered from the largest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats
from harness.api.examples import Pair, Row
from harness.api.progress import progress
from harness.engine.deployed import PLACEHOLDER, WARNING
from harness.kinds.similarity.calibration import off_topic
from harness.kinds.similarity.deployed import CALLED_UNLIKE, DeployedScorer
from harness.kinds.similarity.linkage import average_linkage, compact, dot_with_group
from harness.kinds.similarity.scorers import SparseScorer
from harness.kinds.similarity.shared_text import without_shared
from harness.runtime.batching import text_chunks
from harness.tables.columns import text_of
from harness.tables.output import Output
from harness.tables.writing import printable
from harness.texts.cleaning import clean_text
from harness.texts.placeholders import is_placeholder

FIELDS = ("cluster", "cluster_size", "central")

MOST_PAIRWISE = 1000
"""For a system that has no vectors, and so must score every pair."""


def is_pairwise(system: DeployedScorer) -> bool:
    return not (system.embeds or isinstance(system.built, SparseScorer))


def group(
    system: DeployedScorer, texts: Sequence[str], topic: str | None, threshold: float, *, keep_shared: bool
) -> list[Row]:
    """A row for each clean text. Empty texts, placeholders and what the model cannot read join no group."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    warnings = {text: PLACEHOLDER for text in distinct if is_placeholder(text)}
    arguments = [text for text in distinct if text not in warnings]
    compared = dict(zip(arguments, arguments if keep_shared else without_shared(arguments), strict=True))
    # A first answer makes the system open its graphs, whose tokenizers tell what it can read.
    for text in arguments[:1]:
        system.embed([text]) if system.embeds else system.scores([Pair(text, text, topic)])
    warnings |= {text: CALLED_UNLIKE for text in arguments if not system.can_read(compared[text])}

    indices = [index for index, text in enumerate(texts) if text and text not in warnings]
    grouped = _grouped(system, [compared[texts[index]] for index in indices], topic, threshold)
    rows = dict(zip(indices, grouped, strict=True))
    return [
        rows.get(index) or {**dict.fromkeys(FIELDS), WARNING: warnings.get(text)}
        for index, text in enumerate(texts)
    ]


def _grouped(system: DeployedScorer, texts: Sequence[str], topic: str | None, threshold: float) -> list[Row]:
    if not texts:
        return []
    if is_pairwise(system):
        labelled, (labels, centralities) = texts, _by_pairs(system, texts, topic, threshold)
    else:
        labelled = list(counts := Counter(texts))
        labels, centralities = _by_vectors(_vectors(system, labelled, topic), [*counts.values()], threshold)
    label = dict(zip(labelled, labels.tolist(), strict=True))
    centrality = dict(zip(labelled, centralities.tolist(), strict=True))
    members: dict[int, list[int]] = {}
    for index, text in enumerate(texts):
        members.setdefault(label[text], []).append(index)
    answers: list[Row] = [{} for _ in texts]
    for number, indices in enumerate(sorted(members.values(), key=len, reverse=True), 1):
        # Rounded, so that the first of two texts heads their group, whatever the noise.
        first = centrality[texts[indices[0]]]
        central = max(indices, key=lambda index: round(centrality[texts[index]] - first, 4))
        for index in indices:
            answers[index] = {"cluster": number, "cluster_size": len(indices), "central": index == central}
    return answers


def _vectors(system: DeployedScorer, texts: Sequence[str], topic: str | None) -> Any:
    if not system.embeds:
        return compact(system.built.sparse_vectors(texts))
    embedded: dict[str, Floats] = {}
    for chunk in progress(text_chunks(texts, 100_000), "Embedding"):
        embedded.update(zip(chunk, system.embed(chunk), strict=True))
    vectors = np.array([embedded.pop(text) for text in texts])
    return off_topic(vectors, system.embed([topic])[0]) if topic else vectors


def _by_vectors(vectors: Any, counts: Sequence[int], threshold: float) -> tuple[NDArray[np.int64], Floats]:
    """Each distinct text's label, and its summed cosine with its group."""
    weights = np.array(counts, np.float32)
    labels = average_linkage(vectors, weights, threshold)
    return labels, dot_with_group(vectors, weights, labels)


def _by_pairs(
    system: DeployedScorer, texts: Sequence[str], topic: str | None, threshold: float
) -> tuple[NDArray[np.int64], Floats]:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(texts) == 1:
        return np.zeros(1, dtype=np.int64), np.zeros(1)
    pairs = [Pair(first, second, topic) for first, second in combinations(texts, 2)]
    scores = system.scores(pairs, system.statistics(pairs))
    top = scores.max()
    labels = fcluster(linkage(top - scores, "average"), np.nextafter(top - threshold, -np.inf), "distance")
    return labels, (squareform(scores) * (labels[:, None] == labels)).sum(axis=1)


def group_lines(output: Output) -> Iterator[str]:
    """Largest first, each headed by its most central member. Then what was set apart, with its count."""
    rows = [(row, printable(clean_text(text_of(row, output.text_column)))) for row in output.rows]
    clustered = [(row, line) for row, line in rows if row["cluster"] is not None]
    for row, line in sorted(clustered, key=lambda found: (found[0]["cluster"], not found[0]["central"])):
        if row["central"]:
            gap = "\n" if row["cluster"] > 1 else ""
            yield f"{gap}Group {row['cluster']}, size {row['cluster_size']}: {line}\n"
        else:
            yield f"  - {line}\n"
    if apart := Counter(line for row, line in rows if line and row["cluster"] is None):
        gap = "\n" if clustered else ""
        yield f"{gap}Set apart, {apart.total()} in all:\n"
        for line, count in apart.most_common():
            yield f"  - {line} ({count} times)\n" if count > 1 else f"  - {line}\n"
