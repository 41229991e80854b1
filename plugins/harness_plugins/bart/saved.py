"""What a trained BART's folder holds beside the files of transformers."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from harness import LoadError

CONFIG = "bart.json"
PAPER_ITEMS = 200_000
PAPER_EPOCHS = 3


class BartConfig(BaseModel):
    format_version: Literal[1] = 1
    model: str
    revision: str
    """What it was before fine-tuning."""
    train_items: int
    epochs: int
    tuned_layers: int | None

    @property
    def shortened(self) -> str | None:
        gaps = {
            f"{self.train_items:,} of {PAPER_ITEMS:,} items": self.train_items < PAPER_ITEMS,
            f"{self.epochs} of {PAPER_EPOCHS} epochs": self.epochs < PAPER_EPOCHS,
            f"the decoder and {self.tuned_layers} encoder layers tuned": self.tuned_layers is not None,
        }
        return ", ".join(gap for gap, holds in gaps.items() if holds) or None


def read_config(folder: Path) -> BartConfig:
    try:
        return BartConfig.model_validate_json((folder / CONFIG).read_bytes())
    except (OSError, ValidationError) as error:
        raise LoadError(
            f"{folder} holds no BART compressor that this release can read. `harness train bart` makes one."
        ) from error
