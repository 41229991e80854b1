"""A system that searches: by its own vectors, or by reranking what an embedding system finds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harness.api.examples import Pair
from harness.kinds.similarity.search.collection import Collection
from harness.kinds.similarity.search.embeddings import cached_embeddings
from harness.kinds.similarity.search.nearest import Hits, nearest, nearest_earlier
from harness.kinds.similarity.wrapper import ScorerWrapper
from harness.storage.cache import cached_array
from harness.storage.hashing import digest


@dataclass(frozen=True)
class Index:
    system: ScorerWrapper
    collection: Collection
    topic_of: Callable[[int], str | None]
    """From the index of a row."""
    candidates: int
    retriever: Callable[[], ScorerWrapper]
    """It is opened only if there are more texts than candidates."""

    def nearest(self, queries: Sequence[str], count: int) -> Iterator[Hits]:
        def by_vectors(system: ScorerWrapper, most: int) -> Iterator[Hits]:
            if system.embeds:
                return nearest(system.embed(queries), self._vectors(system), most)
            # Words are weighed by all the texts together.
            vectors = system.sparse_vectors([*queries, *self.collection.texts])
            return nearest(vectors[: len(queries)], vectors[len(queries) :], most)

        return self._search(queries, count, by_vectors, (range(len(self.collection)) for _ in queries))

    def nearest_earlier(self) -> Iterator[Hits]:
        def by_vectors(system: ScorerWrapper, most: int) -> Iterator[Hits]:
            return nearest_earlier(self._vectors(system), most)

        return self._search(self.collection.texts, 1, by_vectors, map(range, range(len(self.collection))))

    def _search(
        self,
        queries: Sequence[str],
        count: int,
        by_vectors: Callable[[ScorerWrapper, int], Iterator[Hits]],
        every: Iterable[Sequence[int]],
    ) -> Iterator[Hits]:
        if not self.system.is_pairwise:
            return by_vectors(self.system, count)
        if len(self.collection) > (most := max(self.candidates, count)):
            every = ([row for row, _ in hits] for hits in by_vectors(self.retriever(), most))
        return (self._reranked(query, rows)[:count] for query, rows in zip(queries, every, strict=True))

    def _reranked(self, query: str, rows: Sequence[int]) -> Hits:
        texts = self.collection
        pairs = [Pair(query, texts.text(row), self.topic_of(texts.first_rows[row])) for row in rows]
        scores = self.system.call(self.system.scores, pairs).tolist() if pairs else []
        return sorted(zip(rows, scores, strict=True), key=lambda hit: (-hit[1], hit[0]))

    def _vectors(self, system: ScorerWrapper) -> Any:
        if not system.embeds:
            return system.sparse_vectors(self.collection.texts)
        if system.may_not_answer:
            # It keeps its own answers, and asks again for those that it lacks.
            return system.embed(self.collection.texts)
        # Gathering them text by text would take most of a query's time.
        return cached_array(
            "searched",
            digest(revision := system.revision, self.collection.key),
            lambda: cached_embeddings(revision, self.collection.texts, system.embed),
        )
