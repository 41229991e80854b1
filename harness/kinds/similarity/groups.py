"""Groups of like texts, numbered from the largest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from harness.api.components import Floats
from harness.api.examples import Pair, Row
from harness.api.progress import progress
from harness.engine.wrapper import UNANSWERED, WARNING
from harness.kinds.similarity.calibration import off_topic
from harness.kinds.similarity.k_means import k_means
from harness.kinds.similarity.linkage import Indices, average_linkage, compact, dot_with_group
from harness.kinds.similarity.shared_text import without_shared
from harness.kinds.similarity.wrapper import CALLED_UNLIKE, ScorerWrapper
from harness.runtime.batching import text_chunks
from harness.tables.columns import text_of
from harness.tables.output import Output
from harness.tables.writing import printable
from harness.texts.cleaning import clean_text
from harness.texts.screening import SetAside, screen

FIELDS = ("cluster", "cluster_size", "central")
_WARNINGS: Mapping[SetAside | None, str] = {
    SetAside.PLACEHOLDER: SetAside.PLACEHOLDER.value,
    SetAside.UNREADABLE: CALLED_UNLIKE,
}

MOST_PAIRWISE = 1000
"""For a system that has no vectors, and so must score every pair."""


@dataclass(frozen=True)
class Cut:
    """How coarse the groups are: `count` of them for each topic, or else merged down to its threshold."""

    count: int | None
    thresholds: Mapping[str | None, float]


def group(
    system: ScorerWrapper, texts: Sequence[str], topics: Sequence[str | None], cut: Cut, *, keep_shared: bool
) -> list[Row]:
    """A row for each clean text. Empty texts, placeholders and what the model cannot read join no group."""
    arguments = [text for text in dict.fromkeys(texts) if not screen(text)]
    compared = dict(zip(arguments, arguments if keep_shared else without_shared(arguments), strict=True))
    texts = [compared.get(text, text) for text in texts]

    def answer(text: str) -> Floats:
        return system.embed([text]) if system.embeds else system.scores([Pair(text, text, topics[0])])

    set_aside = system.set_aside(texts, answer)
    by_topic: dict[str | None, dict[int, str]] = {}
    for index, (text, topic) in enumerate(zip(texts, topics, strict=True)):
        if text not in set_aside:
            by_topic.setdefault(topic, {})[index] = text
    groups = [group for topic, members in by_topic.items() for group in _groups(system, members, topic, cut)]
    rows: list[Row] = [{**dict.fromkeys(FIELDS), WARNING: _WARNINGS.get(set_aside.get(t))} for t in texts]
    for number, members in enumerate(sorted(groups, key=len, reverse=True), 1):
        for index in members:
            rows[index] = {"cluster": number, "cluster_size": len(members), "central": index == members[0]}
    for index in (index for index, text in enumerate(texts) if system.is_unanswered(text)):
        rows[index] = {**dict.fromkeys(FIELDS), WARNING: UNANSWERED}
    return rows


def _groups(
    system: ScorerWrapper, texts: Mapping[int, str], topic: str | None, cut: Cut
) -> Iterator[list[int]]:
    """The row indices of each group on one topic, with the most central first."""
    if len(counts := Counter(texts.values())) == 1:
        yield [*texts]
        return
    labels, centralities = (_by_pairs if system.is_pairwise else _by_vectors)(system, counts, topic, cut)
    label = dict(zip(counts, labels.tolist(), strict=True))
    centrality = dict(zip(counts, centralities.tolist(), strict=True))
    members: dict[int, list[int]] = {}
    for index, text in texts.items():
        members.setdefault(label[text], []).append(index)
    for indices in members.values():
        # Rounded, so that the first of two texts heads their group, whatever the noise.
        first = centrality[texts[indices[0]]]
        yield sorted(indices, key=lambda index: round(first - centrality[texts[index]], 4))


def _by_vectors(
    system: ScorerWrapper, counts: Counter[str], topic: str | None, cut: Cut
) -> tuple[Indices, Floats]:
    """Each distinct text's label, and its summed score with its group."""
    vectors, weights = _vectors(system, [*counts], topic), np.array([*counts.values()], np.float32)
    if cut.count:
        labels = k_means(vectors, weights, cut.count)
    else:
        labels = average_linkage(vectors, weights, cut.thresholds[topic])
    return labels, dot_with_group(vectors, weights, labels)


def _vectors(system: ScorerWrapper, texts: Sequence[str], topic: str | None) -> Any:
    if not system.embeds:
        return compact(system.sparse_vectors(texts))
    embedded: dict[str, Floats] = {}
    for chunk in progress(text_chunks(texts, 100_000), "Embedding"):
        embedded.update(zip(chunk, system.embed(chunk), strict=True))
    vectors = np.array([embedded.pop(text) for text in texts])
    return off_topic(vectors, system.embed([topic])[0]) if topic else vectors


def _by_pairs(
    system: ScorerWrapper, counts: Counter[str], topic: str | None, cut: Cut
) -> tuple[Indices, Floats]:
    """The same, for a system that has no vectors."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    pairs = [Pair(first, second, topic) for first, second in combinations(counts.elements(), 2)]
    scores = system.scores(pairs, system.statistics(pairs))
    top, table, weights = scores.max(), squareform(scores), np.array([*counts.values()])
    firsts = weights.cumsum() - weights
    if cut.count:
        # A text's scores with all the texts stand for its vector.
        labels = k_means((table + top * np.eye(len(table)))[firsts], weights, cut.count).repeat(weights)
    else:
        height = np.nextafter(top - cut.thresholds[topic], -np.inf)
        labels = fcluster(linkage(top - scores, "average"), height, "distance")
    return labels[firsts], (table * (labels[:, None] == labels)).sum(axis=1)[firsts]


def group_lines(output: Output, topic_column: str | None) -> Iterator[str]:
    """Largest first, each headed by its most central member. Then what was set apart, with its count."""
    rows = [(row, printable(clean_text(text_of(row, output.text_column)))) for row in output.rows]
    clustered = [(row, line) for row, line in rows if row["cluster"] is not None]
    for row, line in sorted(clustered, key=lambda found: (found[0]["cluster"], not found[0]["central"])):
        if row["central"]:
            gap = "\n" if row["cluster"] > 1 else ""
            topic = printable(clean_text(text_of(row, topic_column)))
            on_topic = f', on "{topic}"' if topic else ""
            yield f"{gap}Group {row['cluster']}, size {row['cluster_size']}{on_topic}: {line}\n"
        else:
            yield f"  - {line}\n"
    if apart := Counter(line for row, line in rows if line and row["cluster"] is None):
        gap = "\n" if clustered else ""
        yield f"{gap}Set apart, {apart.total()} in all:\n"
        for line, count in apart.most_common():
            yield f"  - {line} ({count} times)\n" if count > 1 else f"  - {line}\n"
