"""The files of a trained parser."""

from pathlib import Path
from typing import Any

from harness import LoadError
from harness_plugins.structure.learning.examples import Labels
from harness_plugins.tuning.saved import SavedConfig

WEIGHTS = "parser.safetensors"
ADAPTERS = "adapters.safetensors"
BOUNDARIES = "boundaries.safetensors"


class ParserConfig(SavedConfig):
    file_name = "parser.json"
    description = "parser"

    system: str
    settings: dict[str, Any]
    revisions: dict[str, str]
    """Of the encoder and word vectors that it was trained on. It reads no others."""
    labels: Labels
    vocabulary: dict[str, Any]
    networks: int
    tuned: dict[str, float]


def read_config(folder: Path, system: str) -> ParserConfig:
    config = ParserConfig.read(folder)
    if config.system != system:
        raise LoadError(f"{folder} holds a trained {config.system}, not a {system}.")
    return config
