"""A structure predictor that is ready for new texts."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from harness.api.argument_graphs import ArgumentGraph
from harness.api.examples import Row
from harness.api.systems import TrainableSystem
from harness.engine.deployed import Deployed
from harness.kinds.structure.comments import Comment, cleaned_graph, parsed

FIELDS = ("propositions", "links")


class DeployedParser(Deployed):
    def parse(self, comments: Sequence[Comment]) -> list[Row]:
        return self.screened(comments, lambda comment: [comment.text], self._analyse, FIELDS)

    def _ready(self) -> Any:
        """A parser that has no trained model takes the one that it ships."""
        system = self.choice.system
        if not isinstance(system, TrainableSystem) or dict(system).get("model"):
            return self._build({})
        if not (ready := getattr(system, "ready", None)):
            raise self._untrained()
        return self._build(ready)

    def _analyse(self, comments: Sequence[Comment]) -> list[Row]:
        texts = [comment.text for comment in comments if comment.given is None]
        given = [cleaned_graph(comment.given) for comment in comments if comment.given]
        found = iter(parsed(self.built, texts) if texts else ())
        labelled = iter(self.built.predict(given) if given else ())
        return [
            _graph_fields(comment.restored(next(labelled if comment.given else found)))
            for comment in comments
        ]


def _graph_fields(graph: ArgumentGraph) -> Row:
    return {
        "propositions": [asdict(p) | {"text": graph.text[p.start : p.end]} for p in graph.propositions],
        "links": [asdict(link) for link in graph.links],
    }
