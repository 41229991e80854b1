"""An encoder for /v1/embeddings. The whole text is its one token."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import PositiveInt

from harness import Context, Tokens, UsageError
from harness_plugins.bases import SimilaritySystem
from harness_plugins.embedding import CosineScorer
from harness_plugins.llm.endpoint import Endpoint


class LlmEmbeddings(Endpoint, SimilaritySystem):
    """The cosine of embeddings from an OpenAI-compatible endpoint."""

    prompt: str = ""
    """It is put before each text."""
    batch: PositiveInt = 32

    def build(self, context: Context) -> CosineScorer:
        return CosineScorer(context, context.encoder("endpoint", settings=self), None)


class EndpointEncoder:
    """Embeddings from an OpenAI-compatible endpoint, with the settings of the system llm_embeddings."""

    def __init__(self, context: Context, settings: LlmEmbeddings | None = None) -> None:
        if settings is None:
            raise UsageError("The encoder 'endpoint' needs an address. Use the system llm_embeddings.")
        self._context, self._settings, self._client = context, settings, settings.client("llm_embeddings")
        self.provenance = {"model": str(settings.model)}

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        settings = self._settings
        # Servers refuse an empty text.
        sent = [settings.prompt + text or " " for text in texts]
        stored = self._context.stored((settings.base_url, settings.model), sent, self._embed, remote=True)
        vectors = zip(texts, (np.array(values, np.float32) for values in stored), strict=True)
        return [Tokens(vector[None], np.array([[0, len(text)]]), vector) for text, vector in vectors]

    def _embed(self, texts: Sequence[str]) -> Iterator[list[float]]:
        settings = self._settings
        for start in range(0, len(texts), settings.batch):
            batch = [*texts[start : start + settings.batch]]
            with settings.explained():
                found = self._client.embeddings.create(
                    model=str(settings.model), input=batch, encoding_format="float"
                )
                by_index = {item.index: item.embedding for item in found.data}
                vectors = [[*map(float, by_index[index])] for index in range(len(batch))]
            yield from vectors
