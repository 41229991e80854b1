"""Compressing with a trained BART, on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

from harness import Blueprint, Context, Span, model_revision
from harness_plugins.bart.saved import BartConfig


class Bart:
    """The re-weighting paper's compressor, which `harness train bart` trains."""

    def __init__(self, context: Context, model: str | None = None) -> None:
        self._context = context
        self._folder = Path(model).expanduser() if model else context.default_model("bart")
        config = BartConfig.read(self._folder)
        self._revision = model_revision(self._folder)
        self.shortened = config.shortened
        self.provenance = {
            "model": model or "default",
            "revision": self._revision,
            "base_model": config.model,
            "base_revision": config.revision,
            "train_items": str(config.train_items),
        }

    def compress(self, texts: Sequence[str]) -> list[list[Span]]:
        kept = self._context.stored(self._revision, texts, self._write)
        return [[(start, end) for start, end in spans] for spans in kept]

    def blueprint(self) -> Blueprint:
        from harness_plugins.bart.graphs import bart_blueprint

        return bart_blueprint(str(self._folder))

    def _write(self, texts: Sequence[str]) -> list[list[Span]]:
        return list(self._context.runner("BART", self._revision, self.blueprint).compress(texts))
