"""The files of a trained parser."""

from typing import Any

from harness_plugins.structure.learning.examples import Labels
from harness_plugins.tuning.saved import SavedConfig

WEIGHTS = "parser.safetensors"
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
