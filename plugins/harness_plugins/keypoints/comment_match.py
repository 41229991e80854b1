"""`comment_match` and `match_multilingual`: tuned token matching, on the side that a stance model finds."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from harness import Context, Floats, LabelledMatch, Statement, model_revision, trained_on
from harness.provisional import CommentMatcher
from harness_plugins.bases import KeyPointSystem
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.entailment.accuracy import accuracy
from harness_plugins.entailment.assembly import Assembly, Model
from harness_plugins.keypoints.saved import COVERAGE_WEIGHTS, SHIPPED, AdaptedEncoder, CommentMatchConfig
from harness_plugins.stance.systems import CommentStance, StanceMultilingual, TunedStance
from harness_plugins.tuning.trainable import Shipped

_SETTINGS = {
    # These were chosen on the dev data of `match-comments`, for a good F1 with counts that are about right.
    "threshold": 0.3,
    "theme_threshold": 0.15,
    "grouping_threshold": 0.25,
    # Without sides, the stance model looks for a contradiction above this score.
    "likely": 0.3,
    "coverage_weights": [*COVERAGE_WEIGHTS],
}


class TunedCommentMatcher:
    supervised = True
    threshold, grouping_threshold = _SETTINGS["threshold"], _SETTINGS["grouping_threshold"]
    theme_threshold = _SETTINGS["theme_threshold"]

    def __init__(self, context: Context, name: str, model: str | None, stance: TunedStance) -> None:
        config = CommentMatchConfig.read(folder := Path(model or SHIPPED / name).expanduser())
        base, revision = resolve(config.model, config.revision), model_revision(folder)
        context.record(
            "encoder", name, {"model": model or "shipped", "revision": revision, "base": base.name}
        )
        context.credit(SHIPPED / "README.md")
        classifier = stance.build(context)
        self.classify, self.neutral_threshold = classifier.classify, classifier.neutral_threshold
        self.accuracy = {} if model or stance.model else accuracy(stance.name, name)
        self.trained_on = [*trained_on(folder), *classifier.trained_on]
        models: dict[str, Model] = {
            "encoder": AdaptedEncoder(context, base, folder, revision),
            "stance": classifier.model,
        }
        settings = {
            **_SETTINGS,
            "calibration": {case: [*line] for case, line in config.calibration.items()},
            "neutral_threshold": self.neutral_threshold,
            "accuracy": self.accuracy,
        }
        self._assembly = Assembly("comment_matcher", models, settings, self.trained_on)
        self.blueprint = self._assembly.blueprint

    def match(self, comments: Sequence[Statement], points: Sequence[Statement], topic: str | None) -> Floats:
        return self._runner.match(comments, points, topic)

    def embed(self, statements: Sequence[Statement], topic: str | None = None) -> Floats:
        return self._runner.embed(statements, topic)

    @cached_property
    def _runner(self) -> CommentMatcher:
        return CommentMatcher(self._assembly.graphs(), self._assembly.settings, None)


class CommentMatch(Shipped, KeyPointSystem):
    """Whether a real comment makes a point or theme. `model` is a trained folder, in place of ours."""

    name: ClassVar[str] = "comment_match"
    stance_system: ClassVar[type[CommentStance]] = CommentStance

    stance: str | None = None
    """A trained folder of its stance system."""
    encoder_model: str = Field(default="sentence-transformers/all-MiniLM-L12-v2", exclude=True)
    epochs: int = Field(default=2, gt=0, exclude=True)

    def build(self, context: Context) -> TunedCommentMatcher:
        self._refuse_training_settings()
        return TunedCommentMatcher(context, self.name, self.model, self.stance_system(model=self.stance))

    def train(
        self, context: Context, train: Sequence[LabelledMatch], dev: Sequence[LabelledMatch], folder: Path
    ) -> None:
        from harness_plugins.keypoints.comment_training import train_matcher

        if start := self._start_folder(SHIPPED):
            config = CommentMatchConfig.read(start)
            encoder = resolve(config.model, config.revision)
        else:
            encoder = resolve(self.encoder_model)
        train_matcher(context, encoder, train, dev, self.epochs, folder, start)


class MatchMultilingual(CommentMatch):
    """As `comment_match`, for comments and points in other languages too."""

    name: ClassVar[str] = "match_multilingual"
    stance_system: ClassVar[type[CommentStance]] = StanceMultilingual

    encoder_model: str = Field(
        default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", exclude=True
    )
