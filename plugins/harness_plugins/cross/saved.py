"""The files of a trained cross-encoder."""

from typing import Any

from harness_plugins.tuning.saved import SavedConfig

WEIGHTS = "cross.safetensors"


class CrossConfig(SavedConfig):
    file_name = "cross.json"
    description = "cross-encoder"

    settings: dict[str, Any]
    revision: str
    """Of the encoder that it was trained on."""
