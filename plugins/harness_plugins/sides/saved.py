"""The files of the trained systems."""

from pathlib import Path

from harness_plugins.tuning.saved import SavedConfig

SHIPPED = Path(__file__).parent / "shipped"
ADAPTERS = "adapters.safetensors"
ENCODER_ADAPTERS = "encoder-adapters.safetensors"


class StanceConfig(SavedConfig):
    file_name = "stance.json"
    description = "stance model"

    model: str
    revision: str


class MatchConfig(SavedConfig):
    file_name = "match.json"
    description = "key point matcher"

    encoder: str
    encoder_revision: str
    model: str
    """The cross-encoder."""
    revision: str
    least_coverage: float
    """The cross-encoder reads a pair only if the comment covers more of the point than this."""
    weights: list[float]
    bias: float


CONFIGS: dict[str, type[StanceConfig | MatchConfig]] = {
    "stance_small": StanceConfig,
    "point_match": MatchConfig,
}


def trained_folder(model: str | None, system: str) -> Path:
    return Path(model).expanduser() if model else SHIPPED / system
