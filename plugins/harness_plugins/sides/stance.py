"""The stance systems: a stock entailment model, and a small one that was tuned."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from harness import (
    Blueprint,
    Context,
    Floats,
    LabelledStance,
    StanceClassifier,
    System,
    UsageError,
)
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.sides.accuracy import accuracy
from harness_plugins.sides.examples import augmented
from harness_plugins.sides.models import PairModel
from harness_plugins.sides.saved import ADAPTERS, StanceConfig
from harness_plugins.tuning.trainable import refuse_training_settings

SMALL_NLI = "cross-encoder/nli-deberta-v3-xsmall"


class Classifier:
    def __init__(self, model: PairModel, *, is_shipped: bool = False) -> None:
        model.require_entailment()
        self.accuracy = accuracy("stance_small") if is_shipped else {}
        self._model, self.trained_on, self.supervised = model, model.trained_on, bool(model.trained_on)

    def classify(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return StanceClassifier({"stance": self._model.graph()}, {}, None).classify(pairs)

    def blueprint(self) -> Blueprint:
        models = {"stance": self._model.torch_model()}
        return Blueprint(runner="stance_classifier", models=models, trained_on=self.trained_on)


class NliStance(System):
    """A stock entailment model: a text is for the claim that it entails, and against one it contradicts."""

    kind: ClassVar[str] = "stance"

    model: str = "cross-encoder/nli-deberta-v3-base"

    def build(self, context: Context) -> Classifier:
        return Classifier(PairModel.stock(context, self.model))


class StanceSmall(System):
    """A small entailment model, tuned on stances. `model` is a trained folder, in place of ours."""

    kind: ClassVar[str] = "stance"

    model: str | None = None
    # Excluded from results, which would otherwise claim them of a model that was trained with others.
    base_model: str = Field(default=SMALL_NLI, exclude=True)
    epochs: int = Field(default=1, gt=0, exclude=True)

    def build(self, context: Context) -> Classifier:
        refuse_training_settings(self, "stance_small")
        return Classifier(PairModel.tuned(context, "stance_small", self.model), is_shipped=not self.model)

    def train(
        self, context: Context, train: Sequence[LabelledStance], dev: Sequence[LabelledStance], folder: Path
    ) -> None:
        from harness_plugins.sides.training import tune_entailment

        if self.model is not None:
            raise UsageError(
                "stance_small.model names a trained model. To start from another, set base_model."
            )
        base, generator = resolve(self.base_model), random.Random(context.seed)
        tune_entailment(
            context, base, [augmented(train, generator) for _ in range(self.epochs)], folder / ADAPTERS
        )
        StanceConfig(model=base.name, revision=base.revision).write(folder)
