"""BART as a system, which `harness run` scores and `harness train` trains."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from harness import Compression, Compressor, Context, System, UsageError
from harness_plugins.bart.saved import PAPER_EPOCHS, PAPER_ITEMS

log = logging.getLogger("harness.bart")

_PAPER = {"items": PAPER_ITEMS, "tuned_layers": None, "rate": 3e-5}


class BartSystem(System):
    """Fine-tuned BART. `model` is a trained folder; the other settings are for `harness train`."""

    kind: ClassVar[str] = "compression"

    model: str | None = None
    # Excluded from results, which would otherwise claim them of a model that was trained with others.
    preset: Literal["default", "paper"] = Field(default="default", exclude=True)
    base_model: str = Field(default="facebook/bart-base", exclude=True)
    epochs: int = Field(default=PAPER_EPOCHS, gt=0, exclude=True)
    items: int = Field(default=10_000, gt=0, exclude=True)
    tuned_layers: int | None = Field(default=2, gt=0, exclude=True)
    """Of the encoder, from its top. None trains every weight."""
    batch_size: int = Field(default=32, gt=0, exclude=True)
    rate: float = Field(default=1e-4, gt=0, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _PAPER | given if given.get("preset") == "paper" else given

    def build(self, context: Context) -> Compressor:
        for name, field in type(self).model_fields.items():
            if field.exclude and getattr(self, name) != field.default:
                raise UsageError(f"bart.{name} is a setting for `harness train`. A run trains no BART.")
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
