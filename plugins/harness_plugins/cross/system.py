"""The cross-encoder's settings. The default is a budget for two cores; `preset=paper` is the paper's."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from harness import Context, LabelledPair, System, UsageError
from harness_plugins.encoders.pretrained import BERT

if TYPE_CHECKING:
    from harness_plugins.cross.learner import CrossLearner
    from harness_plugins.cross.trained import TrainedCross

# The paper trains for three epochs, and reads its pairwise score after two.
_PAPER = {"epochs": 2, "tuned_layers": None, "batch": 32, "rate": 2e-5}


class BertCross(System):
    """A cross-encoder, fine-tuned on each fold's train topics."""

    model: str | None = None
    """A trained folder, which is then used as it is."""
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

    @model_serializer(mode="wrap")
    def _settings_that_count(self, dump: SerializerFunctionWrapHandler) -> Any:
        return dump(self) if self.model is None else {"model": self.model}

    def build(self, context: Context) -> "CrossLearner | TrainedCross":
        if self.model is None:
            return self._learner(context)
        if ignored := sorted(self.model_fields_set - {"model"}):
            raise UsageError(
                f"bert_cross.{ignored[0]} is a setting for training, but '{self.model}' is trained."
            )
        from harness_plugins.cross.trained import TrainedCross

        return TrainedCross(context, Path(self.model).expanduser())

    def train(
        self, context: Context, train: Sequence[LabelledPair], dev: Sequence[LabelledPair], folder: Path
    ) -> None:
        if self.model is not None:
            raise UsageError("bert_cross.model names a trained model, and training starts afresh.")
        learner = self._learner(context)
        learner.fit(train, dev)
        learner.save(folder)

    def _learner(self, context: Context) -> "CrossLearner":
        from harness_plugins.cross.learner import CrossLearner

        return CrossLearner(context, self)
