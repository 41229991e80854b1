"""BART as a system, which `harness run` scores and `harness train` trains."""

import logging
from collections.abc import Sequence
from pathlib import Path

from harness import Compression, Compressor, Context, UsageError
from harness_plugins.bart.settings import BartSettings
from harness_plugins.bases import CompressionSystem
from harness_plugins.tuning.trainable import refuse_training_settings

log = logging.getLogger("harness.bart")


class BartSystem(BartSettings, CompressionSystem):
    """Fine-tuned BART. `model` is a trained folder; the other settings are for `harness train`."""

    def build(self, context: Context) -> Compressor:
        refuse_training_settings(self, "bart")
        return context.compressor("bart", self.model)

    def train(
        self, context: Context, train: Sequence[Compression], dev: Sequence[Compression], folder: Path
    ) -> None:
        from harness_plugins.bart.training import train_bart

        if self.model is not None:
            raise UsageError("bart.model names a trained BART. To start from another model, set base_model.")
        # BART is cased, so a lower-cased copy of the corpus would teach it to write another language.
        cased = [item for item in train if not item.sentence.islower()]
        usable = cased if 20 * len(cased) > len(train) else train
        # The official training files come last.
        items = usable[-self.items :]
        if self.preset == "paper" and len(items) < self.items:
            log.warning(
                "Only %d of %d items are here. Put the official sent-comp.train*.json.gz in the corpus.",
                *(len(items), self.items),
            )
        log.info("Training on %d items for %d epochs", len(items), self.epochs)
        train_bart(context, self, items, folder)
