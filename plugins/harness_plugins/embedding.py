"""An encoder, a pooler and perhaps a compressor, on the runner that their bundle would have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness import (
    Blueprint,
    Compressor,
    Context,
    Encoder,
    Floats,
    Pair,
    Pooler,
    TorchModel,
    UsageError,
    trained_on,
)
from harness.provisional import Embedder
from harness_plugins.encoders.shared import graph_of, reading
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.poolers import MeanPooler
from harness_plugins.tagger.compressor import Tagger


@dataclass(frozen=True)
class CosineScorer:
    context: Context
    encoder: Encoder
    pooler: Pooler | None
    compressor: Compressor | None = None
    alphas: Sequence[float] = ()
    """What a kept word may weigh. With none, the compression is encoded in place of the text."""

    @property
    def grid(self) -> list[dict[str, float]]:
        return [{"alpha": alpha} for alpha in self.alphas] if len(self.alphas) > 1 else [{}]

    @property
    def shortened(self) -> str | None:
        return getattr(self.compressor, "shortened", None)

    @property
    def reads_topic(self) -> bool:
        return self._runner.reads_topic

    def score(self, pairs: Sequence[Pair]) -> Floats:
        return self._tuned().score(pairs)

    def score_grid(self, pairs: Sequence[Pair]) -> Floats:
        return np.array([scores for _, scores in self._runner.alternatives(pairs)])

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        return self._tuned().embed(texts)

    def blueprint(self) -> Blueprint:
        from harness_plugins.encoders.samples import output_width

        tagger, compressor = self._inner_tagger, None
        if self.compressor is not None and tagger is None:
            compressor = exporting(self.compressor, "compressor", "blueprint")()
        encoder = exporting(self.encoder, "encoder", "torch_model")(**self._tagged_layer)
        if self.pooler is None and "embedding" not in encoder.outputs:
            raise UsageError("This encoder has no embedding of its own, so the setting 'pooler' is needed.")
        return Blueprint(
            runner="embedder",
            models={"encoder": encoder},
            heads={} if self.pooler is None else {"head": self._head_model(output_width(encoder))},
            settings=self._settings,
            compressor=compressor,
            trained_on=trained_on(tagger.folder) if tagger else [],
        )

    @cached_property
    def _runner(self) -> Embedder:
        """On a bundle's graphs, unless a component is in NumPy."""
        has_graph_pooler = self.pooler is None or self.pooler.__class__ is MeanPooler
        if not (has_graph_pooler and (graph := graph_of(self.encoder, **self._tagged_layer))):
            encode = reading(tokens=self.encoder)
            return Embedder({}, self._settings, self.compressor, encode=encode, pooler=self.pooler)
        tagger, graphs = self._inner_tagger, {"encoder": graph}
        if self.pooler is not None:
            width = graph.width("tokens")
            revision = repr((width, bool(self.alphas), tagger and tagger.provenance["revision"]))
            graphs["head"] = self.context.graph(
                "the pooling head", revision, lambda: self._head_model(width), full_precision=True
            )
        encode = reading(tokens=self.encoder, **({"tagged": tagger.encoder} if tagger else {}))
        compressor = None if tagger else self.compressor
        return Embedder(graphs, self._settings, compressor, encode=None if graph.pads else encode)

    @property
    def _inner_tagger(self) -> Tagger | None:
        """A tagger that reads the same model needs no pass of its own, and so goes inside the head."""
        if (
            self.alphas
            and isinstance(self.compressor, Tagger)
            and isinstance(self.encoder, TransformerEncoder)
            and self.encoder.provenance["revision"] == self.compressor.config.revision
            and not self.encoder.prompt
        ):
            return self.compressor
        return None

    @property
    def _tagged_layer(self) -> dict[str, int]:
        return {"tagged": tagger.config.layer} if (tagger := self._inner_tagger) else {}

    @property
    def _settings(self) -> Mapping[str, Any]:
        return (
            {"alphas": list(self.alphas)} if self.alphas else {"compressed_only": self.compressor is not None}
        )

    def _head_model(self, width: int) -> TorchModel:
        from harness_plugins.embedding_head import head_model

        pool = exporting(self.pooler, "pooler", "pool_tensors")
        return head_model(pool, width, bool(self.alphas), self._inner_tagger)

    def _tuned(self) -> Embedder:
        if len(self.alphas) > 1:
            raise UsageError("Outside a task, nothing tunes alpha. Give it as a setting.")
        return self._runner


def exporting(component: object, kind: str, method: str) -> Any:
    """The method that an export needs of a component."""
    if not hasattr(component, method):
        raise UsageError(
            f"This system cannot be exported: its {kind} {component.__class__.__name__} has no `{method}`."
        )
    return getattr(component, method)
