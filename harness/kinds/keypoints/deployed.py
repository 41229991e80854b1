"""A matcher that is ready for new texts, with its threshold and what tells the sides."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from harness.api.components import Floats
from harness.api.errors import UsageError
from harness.engine.deployed import Deployed, deploy, needs_labels
from harness.engine.ray_cluster import Cluster
from harness.engine.selection import one_system
from harness.kinds.keypoints.matchers import SimilarityMatcher, Statement, match
from harness.kinds.keypoints.steps import Spread, Steps, Work


class DeployedMatcher(Deployed):
    _scorer: Any = None
    """A similarity system, as that kind deploys it."""

    def classifier(self) -> Deployed:
        """The matcher itself if it tells the sides, or else the default stance system."""
        if hasattr(self.built, "classify"):
            return self
        registry = self.environment.registry
        return deploy(one_system(registry, registry.default("stance"), None), self.environment, "stance")

    def threshold(self, topic: str | None) -> float:
        if self._scorer:
            return float(self._scorer.calibrated().threshold_for(topic))
        if not hasattr(self.built, "threshold"):
            raise UsageError(f"{self.name} has no threshold for a match. Give one with --threshold.")
        return float(self.built.threshold)

    def steps(self, threshold: float, classifier: Deployed | None, cluster: Cluster | None) -> Steps:
        sides = _spread(classifier, cluster) if classifier else None
        return Steps(self.built, threshold, _spread(self, cluster), sides)

    def open_graphs(self, text: str) -> None:
        """Their tokenizers tell what the system can read."""
        self.call(match, self.built, [Statement(text, 0)], [Statement(text, 0)], None)

    def _ready(self) -> Any:
        if self.choice.kind_for(self.environment.registry, self.kind) == "similarity":
            self._scorer = deploy(self.choice, self.environment, "similarity")
            self.usage = self._scorer.usage
            return SimilarityMatcher(self._scorer.built)
        if needs_labels(built := self._build({})):
            raise self._untrained()
        return built


def _spread(system: Deployed, cluster: Cluster | None) -> Spread:
    def spread(work: Work, batches: Iterable[Sequence[Any]]) -> Iterator[Floats]:
        if cluster:
            return cluster.answer(system, partial(_on_built, work), batches)
        return (system.call(work, system.built, batch) for batch in batches)

    return spread


def _on_built(work: Work, system: Deployed, batch: Sequence[Any]) -> Floats:
    return work(system.built, batch)
