"""The tagger as a system, which `harness run` scores and `harness train` trains."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from harness import Compression, Compressor, Context, UsageError
from harness_plugins.bases import CompressionSystem
from harness_plugins.encoders.pretrained import BERT
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.tuning.trainable import refuse_training_settings


class TaggerSystem(CompressionSystem):
    """The deletion tagger. `model` is a trained folder; the other settings are for `harness train`."""

    model: str | None = None
    # Excluded from results, which would otherwise claim them of a model that was trained with others.
    encoder_model: str = Field(default=BERT, exclude=True)
    layer: int = Field(default=9, gt=0, exclude=True)
    epochs: int = Field(default=4, gt=0, exclude=True)
    items: int = Field(default=32_000, gt=0, exclude=True)

    def build(self, context: Context) -> Compressor:
        refuse_training_settings(self, "tagger")
        return context.compressor("tagger", self.model)

    def train(
        self, context: Context, train: Sequence[Compression], dev: Sequence[Compression], folder: Path
    ) -> None:
        from harness_plugins.tagger.training import train_tagger

        if self.model is not None:
            raise UsageError(
                "tagger.model names a trained tagger. To train on another encoder, set encoder_model."
            )
        encoder = TransformerEncoder(context, self.encoder_model, layer=self.layer)
        train_tagger(encoder, self.layer, train[: self.items], dev, self.epochs, context.seed, folder)
