"""The cross-encoder's settings. The default is a budget for two cores; `preset=paper` is the paper's."""

from typing import Any, Literal

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, model_validator

from harness_plugins.encoders.pretrained import BERT

# The paper trains for three epochs, and reads its pairwise score after two.
_PAPER = {"epochs": 2, "tuned_layers": None, "batch": 32, "rate": 2e-5}


class CrossSettings(BaseModel):
    preset: Literal["default", "paper"] = "default"
    encoder_model: str = BERT
    epochs: PositiveInt = 1
    """Each shows every pair in both orders."""
    tuned_layers: PositiveInt | None = 6
    """From the top. None trains every weight."""
    batch: PositiveInt = 16
    rate: PositiveFloat = 5e-5
    max_tokens: int = Field(default=64, ge=8)
    """Of a pair. The longer argument is trimmed first."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _PAPER | given if given.get("preset") == "paper" else given

    def shortened(self) -> str | None:
        gaps = {
            f"epochs {self.epochs} (paper: 2)": self.epochs < 2,
            f"tuned_layers {self.tuned_layers} (paper: all)": self.tuned_layers is not None,
        }
        return ", ".join(gap for gap, holds in gaps.items() if holds) or None
