"""The files of a trained `point_match`."""

from pathlib import Path

from harness import Context
from harness_plugins.entailment.models import AdaptedConfig, PairModel

SHIPPED = Path(__file__).parent / "shipped"
ENCODER_ADAPTERS = "encoder-adapters.safetensors"


class MatchConfig(AdaptedConfig):
    """Its `model` is the cross-encoder."""

    file_name = "match.json"
    description = "key point matcher"

    encoder: str
    encoder_revision: str
    least_coverage: float
    """The cross-encoder reads a pair only if the comment covers more of the point than this."""
    weights: list[float]
    bias: float


def pair_model(context: Context, model: str | None) -> PairModel:
    """The cross-encoder of a trained folder, or else the shipped one."""
    return PairModel.tuned(context, "point_match", MatchConfig, model, SHIPPED / "point_match")
