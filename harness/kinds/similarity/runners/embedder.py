"""Systems that embed each argument, and compare by cosine."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats
from harness.api.examples import Pair
from harness.api.spans import kept_spans, kept_text, kept_tokens
from harness.bundles.runner import as_texts
from harness.kinds.compression.words import owners, word_spans
from harness.kinds.similarity.runners.base import Scorer, unit
from harness.runtime.batching import text_chunks
from harness.runtime.text import through_head, tokenise


class Embedder(Scorer):
    """An encoder, and a head that pools. If a tagger reads the same encoder, it is inside the head."""

    def embed(self, texts: Iterable[str]) -> Floats:
        """A unit vector for each text."""
        return self._embed(as_texts(texts), self._alphas()[:1])[:, 0]

    def alternatives(self, pairs: Sequence[Pair]) -> list[tuple[float | None, Floats]]:
        alphas = self._alphas()
        return list(zip(alphas, self._cosines(pairs, alphas).T, strict=True))

    def _score(self, pairs: Sequence[Pair]) -> Floats:
        return self._cosines(pairs, self._alphas()[:1])[:, 0]

    def _alphas(self) -> list[float | None]:
        return [self.calibration.alpha] if self.calibration else self._settings.get("alphas", [None])

    def _cosines(self, pairs: Sequence[Pair], alphas: Sequence[float | None]) -> Floats:
        vectors = self._embed([text for pair in pairs for text in (pair.first, pair.second)], alphas)
        return np.asarray(np.einsum("paw,paw->pa", vectors[::2], vectors[1::2], dtype=np.float64))

    def _embed(self, texts: Sequence[str], alphas: Sequence[float | None]) -> Floats:
        """(texts, alphas, width)"""
        if not texts:
            return self._embed([""], alphas)[:0]
        found = {
            text: vectors
            for chunk in text_chunks(texts)
            for text, vectors in zip(chunk, self._embed_chunk(chunk, alphas), strict=True)
        }
        return unit(np.array([found[text] for text in texts]).reshape(len(texts), len(alphas), -1))

    def _embed_chunk(self, texts: Sequence[str], alphas: Sequence[float | None]) -> list[Floats]:
        encoder, head = self.graphs["encoder"], self.graphs.get("head")
        kept = self.compressor.compress(texts) if self.compressor else []
        if self._settings.get("compressed_only"):
            texts = [kept_text(*each) for each in zip(texts, kept, strict=True)]
        tokenised, needs = tokenise(encoder, texts), head.inputs if head else ()

        def more(index: int) -> dict[str, NDArray[Any]]:
            text, offsets = texts[index], tokenised[index].offsets
            inputs = _word_layout(text, offsets) if "character_words" in needs else {}
            if "kept" in needs:
                inputs["kept"] = kept_tokens(offsets, kept_spans(text, kept[index]))
            if "alphas" in needs:
                inputs["alphas"] = np.array(alphas, dtype=np.float32)
            return inputs

        return through_head(encoder, head, tokenised, more, "embedding")


def _word_layout(text: str, offsets: NDArray[np.integer]) -> dict[str, NDArray[Any]]:
    """Each character's token and word, counted from 1 so that 0 is none, like padding."""
    words = np.array(word_spans(text), dtype=np.int64).reshape(-1, 2)
    # One more than there are characters, so that no array is empty and each word has a place.
    return {
        "offsets": offsets.astype(np.int64),
        "character_tokens": owners(offsets, len(text) + 1) + 1,
        "character_words": owners(words, len(text) + 1) + 1,
    }
