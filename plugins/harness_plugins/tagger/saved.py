"""The files of a trained tagger."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from harness import LoadError

SHIPPED = Path(__file__).parent / "shipped"
WEIGHTS = "tagger.safetensors"
CONFIG = "tagger.json"


class TaggerConfig(BaseModel):
    format_version: Literal[1] = 1
    model: str
    revision: str
    layer: int
    """The encoder whose states it was trained on. It reads no other's."""
    width: int
    threshold: float
    train_items: int
    dev_word_f1: float


def read_config(folder: Path) -> TaggerConfig:
    try:
        return TaggerConfig.model_validate_json((folder / CONFIG).read_bytes())
    except (OSError, ValidationError) as error:
        raise LoadError(
            f"{folder} holds no tagger that this release can read. `harness train` makes one."
        ) from error
