"""The similarity baseline on static word vectors."""

from collections.abc import Sequence
from typing import Any, ClassVar

from harness import Blueprint, Calibration, Context, Floats, Pair, Scorer
from harness_plugins.calibrations import SHIPPED
from harness_plugins.encoders.static import StaticEncoder
from harness_plugins.similarity import Pooled


class WordVectors(Pooled):
    """The cosine of the mean word vectors."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("word_vectors")

    encoder: str = "static"

    def build(self, context: Context) -> Scorer:  # type: ignore[override]
        encoder = self._encoder(context)
        if isinstance(encoder, StaticEncoder) and encoder.fits_a_graph and self.pooler == "mean":
            return MeanWordVectors(context, encoder)
        return super().build(context)


class MeanWordVectors:
    def __init__(self, context: Context, encoder: StaticEncoder) -> None:
        self._context, self._encoder = context, encoder
        # The runner takes the mean itself, but the result still names the pooler.
        context.pooler("mean")

    def score(self, pairs: Sequence[Pair]) -> Floats:
        scores: Floats = self._runner().score(pairs)
        return scores

    def embed(self, texts: Sequence[str]) -> Floats:
        vectors: Floats = self._runner().embed(texts)
        return vectors

    def blueprint(self) -> Blueprint:
        return Blueprint(
            runner="word_embedder", models={}, heads={"word_vectors": self._encoder.word_table()}
        )

    def _runner(self) -> Any:
        revision = f"word vectors {self._encoder.provenance['revision']}"
        return self._context.runner("the word vectors", revision, self.blueprint)
