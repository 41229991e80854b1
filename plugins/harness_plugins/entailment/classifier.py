"""An entailment model as a stance classifier."""

from collections.abc import Mapping, Sequence

from harness import Floats
from harness.provisional import StanceClassifier
from harness_plugins.entailment.assembly import Assembly
from harness_plugins.entailment.models import PairModel


class EntailmentClassifier:
    def __init__(
        self,
        model: PairModel,
        accuracy: Mapping[str, Mapping[str, float]] | None = None,
        neutral_threshold: float = StanceClassifier.SURELY_NEUTRAL,
    ) -> None:
        model.require_entailment()
        self.model, self.accuracy, self.neutral_threshold = model, accuracy or {}, neutral_threshold
        self.trained_on, self.supervised = model.trained_on, bool(model.trained_on)
        settings = {"neutral_threshold": neutral_threshold}
        self._assembly = Assembly("stance_classifier", {"stance": model}, settings, self.trained_on)
        self.blueprint = self._assembly.blueprint

    def classify(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return StanceClassifier(self._assembly.graphs(), self._assembly.settings, None).classify(pairs)
