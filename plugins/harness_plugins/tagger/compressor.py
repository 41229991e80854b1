"""Compressing with a trained tagger, on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import harness
from harness import Blueprint, Context, Span, TorchModel, model_revision, trained_on
from harness_plugins.encoders.shared import reading
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.tagger.saved import SHIPPED, WEIGHTS, TaggerConfig


class Tagger:
    """Deletes words by BERT's frozen states, in the encoder's own pass. Not the paper's BART."""

    def __init__(self, context: Context, model: str | None = None) -> None:
        self._context = context
        self.folder = Path(model).expanduser() if model else SHIPPED
        if not model:
            context.credit(SHIPPED / "README.md")
        self.config = config = TaggerConfig.read(self.folder)
        self._revision, self.trained_on = model_revision(self.folder), trained_on(self.folder)
        self.encoder = TransformerEncoder(context, config.model, revision=config.revision, layer=config.layer)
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
        return Blueprint(
            runner="tagger",
            models={"encoder": self.encoder.torch_model()},
            heads={"head": self._head_model()},
            settings={"threshold": self.config.threshold},
            trained_on=self.trained_on,
        )

    def _tag(self, texts: Sequence[str]) -> list[list[Span]]:
        head = self._context.graph("the tagger", self._revision, self._head_model, full_precision=True)
        graphs = {"encoder": self.encoder.graph(), "head": head}
        encode = None if head.pads else reading(tokens=self.encoder)
        return harness.Tagger(graphs, {"threshold": self.config.threshold}, None, encode=encode).compress(
            texts
        )

    def _head_model(self) -> TorchModel:
        from harness_plugins.tagger.network import head_model

        return head_model(self.folder / WEIGHTS, self.config.width)
