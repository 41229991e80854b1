"""`point_match`: tuned token matching and a tuned cross-encoder, on the side that the stance model finds."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from harness import Context, Floats, LabelledMatch, Statement
from harness.provisional import PointMatcher
from harness_plugins.bases import KeyPointSystem
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.encoders.sentence import SentenceEncoder
from harness_plugins.entailment.accuracy import accuracy
from harness_plugins.entailment.assembly import Assembly, Model
from harness_plugins.entailment.models import SMALL_NLI
from harness_plugins.keypoints.saved import SHIPPED, AdaptedEncoder, MatchConfig, pair_model
from harness_plugins.stance.systems import StanceSmall
from harness_plugins.tuning.trainable import Shipped

_SUBJECTS = "all-MiniLM-L6-v2"
_SETTINGS = {
    # Both were chosen on held-out topics of ArgKP's train and dev data.
    "threshold": 0.5,
    "grouping_threshold": 0.3,
    # The cross-encoder does not read a comment and a point whose sides multiply to less.
    "surely_opposed": -0.8,
    # The rest are for where there are no sides. They were set by reading Polis exports.
    "share_of_subject": 0.75,
    # At these cosines of the stock encoder, so much is added to the logit of a match.
    "subject_cosines": [0.3, 0.47, 0.7],
    "subject_shifts": [-5, 0, 3],
    # Above this score the stance model looks for a contradiction, and the cross-encoder's counts double.
    "likely": 0.25,
    "caution": 2,
}


class TunedPointMatcher:
    supervised = True
    threshold, grouping_threshold = _SETTINGS["threshold"], _SETTINGS["grouping_threshold"]

    def __init__(self, context: Context, model: str | None, stance: str | None, subjects: str) -> None:
        config = MatchConfig.read(folder := Path(model or SHIPPED / "point_match").expanduser())
        pairs, classifier = pair_model(context, model), StanceSmall(model=stance).build(context)
        encoder, stock = resolve(config.encoder, config.encoder_revision), SentenceEncoder(context, subjects)
        context.record("encoder", "sentence_transformer", stock.provenance)
        is_shipped = (model, stance, subjects) == (None, None, _SUBJECTS)
        self.accuracy = accuracy("stance_small", "point_match") if is_shipped else {}
        self.trained_on = [*pairs.trained_on, *classifier.trained_on]
        models: dict[str, Model] = {
            "encoder": AdaptedEncoder(context, encoder, folder, pairs.revision),
            "subjects": stock,
            "pairs": pairs,
            "stance": classifier.model,
        }
        fitted = config.model_dump(include={"least_coverage", "weights", "bias"})
        settings = {**_SETTINGS, **fitted, "accuracy": self.accuracy}
        self._assembly = Assembly("point_matcher", models, settings, self.trained_on)
        self.classify, self.blueprint = classifier.classify, self._assembly.blueprint

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        return self._runner.match(comments, points, topic)

    def embed(self, statements: Sequence[Statement], topic: str | None = None) -> Floats:
        return self._runner.embed(statements, topic)

    @cached_property
    def _runner(self) -> PointMatcher:
        return PointMatcher(self._assembly.graphs(), self._assembly.settings, None)


class PointMatch(Shipped, KeyPointSystem):
    """Whether a comment makes a key point, on its side. `model` is a trained folder, in place of ours."""

    name: ClassVar[str] = "point_match"

    stance: str | None = None
    """A trained folder of `stance_small`."""
    subjects: str = _SUBJECTS
    """The stock sentence encoder that tells subjects apart, where there is no topic."""
    encoder_model: str = Field(default="sentence-transformers/all-MiniLM-L12-v2", exclude=True)
    base_model: str = Field(default=SMALL_NLI, exclude=True)
    epochs: int = Field(default=2, gt=0, exclude=True)

    def build(self, context: Context) -> TunedPointMatcher:
        self._refuse_training_settings()
        return TunedPointMatcher(context, self.model, self.stance, self.subjects)

    def train(
        self, context: Context, train: Sequence[LabelledMatch], dev: Sequence[LabelledMatch], folder: Path
    ) -> None:
        from harness_plugins.keypoints.training import train_further, train_matcher

        if start := self._start_folder(SHIPPED):
            train_further(context, start, train, self.epochs, folder)
        else:
            encoder, base = resolve(self.encoder_model), resolve(self.base_model)
            train_matcher(context, encoder, base, train, dev, self.epochs, folder)
