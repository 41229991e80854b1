"""Compressing with a trained tagger, on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness import (
    Blueprint,
    Context,
    Span,
    TorchModel,
    equal_length_batches,
    kept_words,
    model_revision,
    trained_on,
)
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.tagger.saved import SHIPPED, WEIGHTS, read_config


class Tagger:
    """Deletes words by BERT's frozen states, in the encoder's own pass. Not the paper's BART."""

    def __init__(self, context: Context, model: str | None = None) -> None:
        self._context = context
        self.folder = Path(model).expanduser() if model else SHIPPED
        self.config = config = read_config(self.folder)
        self._revision = model_revision(self.folder)
        self._encoder = TransformerEncoder(
            context, config.model, revision=config.revision, layer=config.layer
        )
        self.provenance = {
            "model": model or "shipped",
            "revision": self._revision,
            "encoder": config.model,
            "encoder_revision": config.revision,
        }

    def compress(self, texts: Sequence[str]) -> list[list[Span]]:
        key = (Tagger, self._revision)
        return self._context.memo.per_text(key, texts, self._tag, size=lambda spans: 200 * (1 + len(spans)))

    def blueprint(self) -> Blueprint:
        from harness_plugins.tagger.network import head_model

        return Blueprint(
            runner="tagger",
            models={"encoder": self._encoder.torch_model()},
            heads={"head": head_model(self.folder / WEIGHTS, self.config.width)},
            settings={"threshold": self.config.threshold},
            trained_on=trained_on(self.folder),
        )

    def _tag(self, texts: Sequence[str]) -> list[list[Span]]:
        graph = self._context.graph("the tagger", self._revision, self._load, full_precision=True)
        encoded = self._encoder.encode(texts)
        kept: list[list[Span]] = [[] for _ in texts]
        for batch in equal_length_batches([len(tokens.vectors) for tokens in encoded]):
            (logits,) = graph.run(
                {"states": np.stack([encoded[index].vectors for index in batch])}, ["logits"]
            )
            for index, chances in zip(batch, 1 / (1 + np.exp(-logits)), strict=True):
                kept[index] = kept_words(texts[index], encoded[index].offsets, chances, self.config.threshold)
        return kept

    def _load(self) -> TorchModel:
        from harness_plugins.tagger.network import torch_model

        return torch_model(self.folder / WEIGHTS, self.config.width)
