"""The settings of `aspect_tuned`."""

from pydantic import PositiveFloat, PositiveInt

from harness_plugins.tuning.trainable import Trainable


class TunedSettings(Trainable):
    encoder_model: str = "sentence-transformers/all-mpnet-base-v2"
    """A transformer, which stays frozen."""
    epochs: PositiveInt = 3
    rate: PositiveFloat = 1e-3
