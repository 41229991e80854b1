"""A stance system's answers on new texts."""

from collections.abc import Sequence
from types import MappingProxyType

from harness.api.examples import Row
from harness.engine.deployed import UNREADABLE, WARNING, Deployed, needs_labels
from harness.kinds.stance.claims import NOT_A_CLAIM, is_claim
from harness.kinds.stance.stances import classify, stance_scores, stances_of

FIELDS = ("stance", "stance_score")


class DeployedClassifier(Deployed):
    if_unreadable = MappingProxyType({**dict.fromkeys(FIELDS), WARNING: f"{UNREADABLE} It gets no stance."})

    def stances(self, pairs: Sequence[tuple[str, str]]) -> list[Row]:
        """For clean texts, each with its topic."""

        def decide(full: Sequence[tuple[str, str]]) -> list[Row]:
            probabilities = classify(self.built, full)
            answers = zip(full, stances_of(probabilities), stance_scores(probabilities), strict=True)
            return [
                # Significant digits, so that a neutral text keeps its sign.
                {"stance": stance, "stance_score": float(f"{score:.6g}")}
                | ({} if is_claim(topic) else {WARNING: NOT_A_CLAIM})
                for (_, topic), stance, score in answers
            ]

        return self.screened(pairs, lambda pair: pair[:1], decide, FIELDS)

    def _ready(self) -> object:
        if needs_labels(built := self._build({})):
            raise self._untrained()
        return built
