"""Groups of like texts, numbered from the largest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats
from harness.api.examples import Pair, Row
from harness.api.progress import progress
from harness.kinds.similarity.calibration import off_topic
from harness.kinds.similarity.deployed import DeployedScorer
from harness.kinds.similarity.linkage import average_linkage
from harness.runtime.batching import text_chunks
from harness.tables.columns import text_of
from harness.tables.output import Output
from harness.tables.writing import printable

FIELDS = ("cluster", "cluster_size", "central")

MOST_PAIRWISE = 1000
"""For a system that has no embeddings, and so must score every pair."""


def group(system: DeployedScorer, texts: Sequence[str], topic: str | None, threshold: float) -> list[Row]:
    if not (counts := Counter(text for text in texts if text)):
        return [dict.fromkeys(FIELDS) for _ in texts]
    if system.embeds:
        labels, centrality = _by_vectors(system, counts, topic, threshold)
        found = dict(zip(counts, zip(labels.tolist(), centrality.tolist(), strict=True), strict=True))
    else:
        full = [text for text in texts if text]
        labels, centrality = _by_pairs(system, full, topic, threshold)
        found = dict(zip(full, zip(labels.tolist(), centrality.tolist(), strict=True), strict=True))
    members: dict[int, list[int]] = {}
    for index, text in enumerate(texts):
        if text:
            members.setdefault(found[text][0], []).append(index)
    answers: list[Row] = [dict.fromkeys(FIELDS) for _ in texts]
    for number, indices in enumerate(sorted(members.values(), key=len, reverse=True), 1):
        # Rounded, so that the first of two texts heads their group, whatever the noise.
        central = max(
            indices, key=lambda index: round(found[texts[index]][1] - found[texts[indices[0]]][1], 4)
        )
        for index in indices:
            answers[index] = {"cluster": number, "cluster_size": len(indices), "central": index == central}
    return answers


def _by_vectors(
    system: DeployedScorer, counts: Counter[str], topic: str | None, threshold: float
) -> tuple[NDArray[np.int64], Floats]:
    """Each distinct text's label, and its summed cosine with its group."""
    embedded: dict[str, Floats] = {}
    for chunk in progress(text_chunks(counts, 100_000), "Embedding"):
        embedded.update(zip(chunk, system.embed(chunk), strict=True))
    vectors, weights = np.array([embedded.pop(text) for text in counts]), np.array([*counts.values()], "f")
    if topic:
        vectors = off_topic(vectors, system.embed([topic])[0])
    labels = average_linkage(vectors, weights, threshold)
    sums = np.zeros_like(vectors)
    np.add.at(sums, labels, vectors * weights[:, None])
    return labels, np.einsum("tw,tw->t", vectors, sums[labels])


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
    """Largest first, each headed by its most central member."""
    clustered = (row for row in output.rows if row["cluster"] is not None)
    for row in sorted(clustered, key=lambda row: (row["cluster"], not row["central"])):
        line = printable(" ".join(text_of(row, output.text_column).split()))
        if row["central"]:
            gap = "\n" if row["cluster"] > 1 else ""
            yield f"{gap}Group {row['cluster']}, size {row['cluster_size']}: {line}\n"
        else:
            yield f"  - {line}\n"
