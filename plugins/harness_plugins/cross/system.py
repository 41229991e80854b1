"""The cross-encoder as a system."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from harness import Context, LabelledPair
from harness_plugins.bases import SimilaritySystem
from harness_plugins.cross.settings import CrossSettings
from harness_plugins.tuning.trainable import Trainable

if TYPE_CHECKING:
    from harness_plugins.cross.learner import CrossLearner
    from harness_plugins.cross.trained import TrainedCross


class BertCross(CrossSettings, Trainable, SimilaritySystem):
    """A cross-encoder, fine-tuned on each fold's train topics."""

    def build(self, context: Context) -> "CrossLearner | TrainedCross":
        if (folder := self._trained_folder("bert_cross")) is None:
            return self._learner(context)
        from harness_plugins.cross.trained import TrainedCross

        return TrainedCross(context, Path(folder).expanduser())

    def train(
        self, context: Context, train: Sequence[LabelledPair], dev: Sequence[LabelledPair], folder: Path
    ) -> None:
        self._check_untrained("bert_cross")
        learner = self._learner(context)
        learner.fit(train, dev)
        learner.save(folder)

    def _learner(self, context: Context) -> "CrossLearner":
        from harness_plugins.cross.learner import CrossLearner

        return CrossLearner(context, self)
