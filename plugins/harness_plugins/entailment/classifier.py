"""An entailment model as a stance classifier."""

from collections.abc import Mapping, Sequence

from harness import Blueprint, Floats, StanceClassifier
from harness_plugins.entailment.models import PairModel


class EntailmentClassifier:
    def __init__(self, model: PairModel, accuracy: Mapping[str, Mapping[str, float]] | None = None) -> None:
        model.require_entailment()
        self.model, self.accuracy = model, accuracy or {}
        self.trained_on, self.supervised = model.trained_on, bool(model.trained_on)

    def classify(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return StanceClassifier({"stance": self.model.graph()}, {}, None).classify(pairs)

    def blueprint(self) -> Blueprint:
        models = {"stance": self.model.torch_model()}
        return Blueprint(runner="stance_classifier", models=models, trained_on=self.trained_on)
