"""`point_match`: tuned token matching and a tuned cross-encoder, on the side that the stance model finds."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from harness import (
    Blueprint,
    Context,
    Floats,
    LabelledMatch,
    PointMatcher,
    Statement,
    System,
    TorchModel,
    UsageError,
)
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.encoders.sentence import SentenceEncoder
from harness_plugins.entailment.accuracy import accuracy
from harness_plugins.entailment.models import SMALL_NLI
from harness_plugins.keypoints.saved import ENCODER_ADAPTERS, SHIPPED, MatchConfig, pair_model
from harness_plugins.stance.systems import StanceSmall
from harness_plugins.tuning.trainable import refuse_training_settings

# Both were chosen on held-out topics of ArgKP's train and dev data.
_THRESHOLD, _GROUPING_THRESHOLD = 0.5, 0.3
_SUBJECTS = "all-MiniLM-L6-v2"


class TunedPointMatcher:
    supervised = True
    threshold, grouping_threshold = _THRESHOLD, _GROUPING_THRESHOLD

    def __init__(self, context: Context, model: str | None, stance: str | None, subjects: str) -> None:
        self._context, self._folder = context, Path(model or SHIPPED / "point_match").expanduser()
        self._config = MatchConfig.read(self._folder)
        self._encoder = resolve(self._config.encoder, self._config.encoder_revision)
        self._pairs = pair_model(context, model)
        self._stance = (classifier := StanceSmall(model=stance).build(context)).model
        self._subjects = SentenceEncoder(context, subjects)
        context.record("encoder", "sentence_transformer", self._subjects.provenance)
        self.classify = classifier.classify
        is_shipped = (model, stance, subjects) == (None, None, _SUBJECTS)
        self.accuracy = accuracy("stance_small", "point_match") if is_shipped else {}
        self.trained_on = [*self._pairs.trained_on, *self._stance.trained_on]

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        return self._runner.match(comments, points, topic)

    def embed(self, statements: Sequence[Statement], topic: str | None = None) -> Floats:
        return self._runner.embed(statements, topic)

    def blueprint(self) -> Blueprint:
        models = {
            "encoder": self._encoder_model(),
            "subjects": self._subjects.torch_model(),
            "pairs": self._pairs.torch_model(),
            "stance": self._stance.torch_model(),
        }
        return Blueprint(
            runner="point_matcher", models=models, settings=self._settings(), trained_on=self.trained_on
        )

    @cached_property
    def _runner(self) -> PointMatcher:
        name, revision = f"{self._encoder.name}, with {self._folder.name}", f"encoder {self._pairs.revision}"
        graphs = {
            "encoder": self._context.graph(name, revision, self._encoder_model),
            "subjects": self._subjects.graph(),
            "pairs": self._pairs.graph(),
            "stance": self._stance.graph(),
        }
        return PointMatcher(graphs, self._settings(), None)

    def _settings(self) -> dict[str, Any]:
        fitted = self._config.model_dump(include={"least_coverage", "weights", "bias"})
        return fitted | {
            name: getattr(self, name) for name in ("threshold", "grouping_threshold", "accuracy")
        }

    def _encoder_model(self) -> TorchModel:
        from harness_plugins.entailment.network import encoder_model

        return encoder_model(self._encoder, self._folder / ENCODER_ADAPTERS)


class PointMatch(System):
    """Whether a comment makes a key point, on its side. `model` is a trained folder, in place of ours."""

    kind: ClassVar[str] = "keypoints"

    model: str | None = None
    stance: str | None = None
    """A trained folder of `stance_small`."""
    subjects: str = _SUBJECTS
    """The stock sentence encoder that tells subjects apart, where there is no topic."""
    # Excluded from results, which would otherwise claim them of a model that was trained with others.
    encoder_model: str = Field(default="sentence-transformers/all-MiniLM-L12-v2", exclude=True)
    base_model: str = Field(default=SMALL_NLI, exclude=True)
    epochs: int = Field(default=2, gt=0, exclude=True)

    def build(self, context: Context) -> TunedPointMatcher:
        refuse_training_settings(self, "point_match")
        return TunedPointMatcher(context, self.model, self.stance, self.subjects)

    def train(
        self, context: Context, train: Sequence[LabelledMatch], dev: Sequence[LabelledMatch], folder: Path
    ) -> None:
        from harness_plugins.keypoints.training import train_matcher

        if self.model is not None:
            raise UsageError("point_match.model names a trained model, and training starts afresh.")
        encoder, base = resolve(self.encoder_model), resolve(self.base_model)
        train_matcher(context, encoder, base, train, dev, self.epochs, folder)
