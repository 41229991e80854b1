"""The files of a trained parser."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from harness import LoadError
from harness_plugins.structure.learning.examples import Labels

CONFIG = "parser.json"
WEIGHTS = "parser.safetensors"
BOUNDARIES = "boundaries.safetensors"


class ParserConfig(BaseModel):
    format_version: Literal[1] = 1
    system: str
    settings: dict[str, Any]
    revisions: dict[str, str]
    """Of the encoder and word vectors that it was trained on. It reads no others."""
    labels: Labels
    vocabulary: dict[str, Any]
    networks: int
    tuned: dict[str, float]


def read_config(folder: Path, system: str) -> ParserConfig:
    try:
        config = ParserConfig.model_validate_json((folder / CONFIG).read_bytes())
    except (OSError, ValidationError) as error:
        raise LoadError(
            f"{folder} holds no parser that this release can read. `harness train` makes one."
        ) from error
    if config.system != system:
        raise LoadError(f"{folder} holds a trained {config.system}, not a {system}.")
    return config
