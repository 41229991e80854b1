"""`aspect`, `aspect_small` and `aspect_static`, which need no labels, and `aspect_tuned`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from harness import (
    Blueprint,
    Calibration,
    Context,
    Encoder,
    Floats,
    Graph,
    LabelledPair,
    Pair,
    TorchModel,
)
from harness.provisional import Matcher
from harness_plugins.aspect.settings import TunedSettings
from harness_plugins.bases import SimilaritySystem
from harness_plugins.calibrations import SHIPPED
from harness_plugins.embedding import exporting
from harness_plugins.encoders.shared import graph_of

if TYPE_CHECKING:
    from harness_plugins.aspect.learner import AspectLearner
    from harness_plugins.aspect.trained import TrainedAspect


@dataclass(frozen=True)
class AspectScorer:
    context: Context
    encoders: Sequence[Encoder]
    reads_topic = True

    def score(self, pairs: Sequence[Pair]) -> Floats:
        return self._runner.score(pairs)

    def blueprint(self) -> Blueprint:
        models = {
            f"encoder_{number}": exporting(encoder, "encoder", "torch_model")()
            for number, encoder in enumerate(self.encoders)
        }
        return Blueprint(runner="matcher", models=models, heads={"matching": _matching_model()})

    def parts(self) -> tuple[dict[str, Graph], Sequence[Encoder]]:
        """A runner's graphs if they pad, and otherwise the encoders, whose results the run shares."""
        found = [graph_of(encoder) for encoder in self.encoders]
        graphs = {f"encoder_{number}": graph for number, graph in enumerate(found) if graph and graph.pads}
        if len(graphs) < len(self.encoders):
            return {}, self.encoders
        graphs["matching"] = self.context.graph("token matching", "", _matching_model, full_precision=True)
        return graphs, ()

    @cached_property
    def _runner(self) -> Matcher:
        graphs, encoders = self.parts()
        return Matcher(graphs, {}, None, encoders=encoders)


def _matching_model() -> TorchModel:
    from harness_plugins.aspect.matching import matching_model

    return matching_model()


class Aspect(SimilaritySystem):
    """How well each argument's tokens are matched in the other, once the topic is projected out."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("aspect")

    encoder: str = "sentence_transformer"
    models: str = "all-mpnet-base-v2,all-MiniLM-L6-v2"
    """One or more, separated by commas."""

    def build(self, context: Context) -> AspectScorer:
        names = [model.strip() or None for model in self.models.split(",")]
        return AspectScorer(context, [context.encoder(self.encoder, name) for name in names])


class AspectSmall(Aspect):
    """Such matching on one small model, for large files."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("aspect_small")

    encoder: str = "smoothed"
    models: str = "all-MiniLM-L6-v2"
    """One or more, separated by commas."""


class AspectStatic(SimilaritySystem):
    """Such matching on a table of vectors, with no transformer, for millions of pairs."""

    calibration: ClassVar[Calibration | None] = SHIPPED.get("aspect_static")

    def build(self, context: Context) -> AspectScorer:
        return AspectScorer(context, [context.encoder("distilled")])


class AspectTuned(TunedSettings, SimilaritySystem):
    """Such matching on three layers, with weights that are learnt on each fold's train topics."""

    def build(self, context: Context) -> "AspectLearner | TrainedAspect":
        if (folder := self._trained_folder("aspect_tuned")) is None:
            return self._learner(context)
        from harness_plugins.aspect.trained import TrainedAspect

        return TrainedAspect(context, Path(folder).expanduser())

    def train(
        self, context: Context, train: Sequence[LabelledPair], dev: Sequence[LabelledPair], folder: Path
    ) -> None:
        self._check_untrained("aspect_tuned")
        learner = self._learner(context)
        learner.fit(train, dev)
        learner.save(folder, dev or train)

    def _learner(self, context: Context) -> "AspectLearner":
        from harness_plugins.aspect.learner import AspectLearner

        return AspectLearner(context, self)
