"""The settings of `bart`."""

from typing import Any, Literal

from pydantic import Field, model_validator

from harness import System
from harness_plugins.bart.saved import PAPER_EPOCHS, PAPER_ITEMS

_PAPER = {"items": PAPER_ITEMS, "tuned_layers": None, "rate": 3e-5}


class BartSettings(System):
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
