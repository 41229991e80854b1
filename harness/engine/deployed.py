"""A system or a bundle that is ready for new texts. Files and the server get their answers from it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from harness.api.argument_graphs import ArgumentGraph
from harness.api.calibration import Calibration
from harness.api.components import Floats
from harness.api.errors import UsageError
from harness.api.examples import Pair, Row
from harness.api.spans import kept_text
from harness.api.systems import System, TrainableSystem, configured
from harness.engine.context import Context, Environment, Usage
from harness.engine.registry import Registry
from harness.engine.selection import Choice, Settings, one_system
from harness.kinds.similarity.calibration import Tuning, best_calibration, shipped_calibration
from harness.kinds.similarity.plugin import sample
from harness.kinds.similarity.scorers import is_supervised, score_pairs
from harness.parsing import sentences

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Comment:
    text: str
    given: ArgumentGraph | None = None
    """With the user's own spans."""


class Deployed:
    """Each method takes a batch, and gives the output fields for each item. An empty text gets nulls."""

    def __init__(self, choice: Choice, environment: Environment) -> None:
        self.choice, self.name, self.kind = choice, choice.name, choice.system.kind
        self.environment, self._usage = environment, Usage()
        system = _ready(choice)
        self._built = self._build(system)
        self._calibration: Calibration | None = None
        if self.kind == "similarity":
            if is_supervised(self._built):
                raise _untrained(choice)
            self._calibration = getattr(self._built, "calibration", None) or shipped_calibration(system)
            if len(getattr(self._built, "grid", ())) > 1:
                self._built = self._build(configured(self.name, system, {"alpha": self.calibration.alpha}))

    @classmethod
    def open(
        cls, system: str | Path, kind: str, settings: Settings | None, device: str, precision: str
    ) -> "Deployed":
        registry = Registry()
        choice = one_system(registry, system, settings)
        if choice.system.kind != kind:
            raise UsageError(f"{system} is a {choice.system.kind} system, and this needs a {kind} system.")
        return cls(choice, Environment.create(registry, None, device, precision))

    @property
    def calibration(self) -> Calibration:
        if self._calibration is None:
            log.warning(
                "%s ships no threshold for these settings, so a rough one is fitted on the model-labelled "
                "sample. For a better one, see `harness export --calibrate`.",
                self.name,
            )
            self._calibration = best_calibration(self._built, Tuning.from_task(sample()))
        return self._calibration

    @property
    def embeds(self) -> bool:
        return hasattr(self._built, "embed")

    def describe(self) -> Row:
        return {
            "name": self.name,
            "kind": self.kind,
            "precision": self._usage.precision or self.environment.target.precision,
            "provider": ", ".join(sorted(self._usage.providers)) or None,
            "embeddings": self.embeds,
            "threshold": self._calibration and self._calibration.threshold,
            "threshold_without_topic": self._calibration and self._calibration.threshold_for(None),
        }

    def scores(self, pairs: Sequence[Pair]) -> Floats:
        return np.asarray(self._call(lambda: score_pairs(self._built, pairs))[1][0])

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.asarray(self._call(lambda: self._built.embed(texts)), dtype=np.float32)

    def score(self, pairs: Sequence[Pair], threshold: float | None = None) -> list[Row]:
        def decide(full: Sequence[Pair]) -> list[Row]:
            scores = self.scores(full)
            similar = self.calibration.decide(full, scores) if threshold is None else scores > threshold
            return [
                {"score": round(float(a), 6), "similar": bool(b)}
                for a, b in zip(scores, similar, strict=True)
            ]

        is_full = [bool(pair.first.strip() and pair.second.strip()) for pair in pairs]
        return _where(is_full, pairs, decide, {"score": None, "similar": None})

    def compress(self, texts: Sequence[str]) -> list[Row]:
        def shorten(full: Sequence[str]) -> list[Row]:
            kept = self._call(lambda: self._built.compress(full))
            return [{"compression": kept_text(*each)} for each in zip(full, kept, strict=True)]

        return _where([bool(text.strip()) for text in texts], texts, shorten, {"compression": None})

    def parse(self, comments: Sequence[Comment]) -> list[Row]:
        def analyse(full: Sequence[Comment]) -> list[Row]:
            texts, given = [c.text for c in full if c.given is None], [c.given for c in full if c.given]
            found = iter(self._call(lambda: self._parse_raw(texts)) if texts else ())
            labelled = iter(self._call(lambda: self._built.predict(given)) if given else ())
            return [_graph_fields(next(labelled if each.given else found)) for each in full]

        is_full = [bool(each.text.strip()) for each in comments]
        return _where(is_full, comments, analyse, {"propositions": None, "links": None})

    def _parse_raw(self, texts: Sequence[str]) -> Any:
        if hasattr(self._built, "parse"):
            return self._built.parse(texts)
        return self._built.predict([sentences(text) for text in texts])

    def _build(self, system: System) -> Any:
        return system.build(Context(self.environment, self._usage, seed=0))

    def _call(self, work: Callable[[], T]) -> T:
        """Token vectors are kept for one batch alone, so that memory stays flat."""
        try:
            return work()
        finally:
            self.environment.memo.forget()


def _ready(choice: Choice) -> System:
    """A parser that has no trained model takes the one that it ships."""
    system = choice.system
    if system.kind != "structure" or not isinstance(system, TrainableSystem) or dict(system).get("model"):
        return system
    if not (ready := getattr(system, "ready", None)):
        raise _untrained(choice)
    return configured(choice.name, system, ready)


def _untrained(choice: Choice) -> UsageError:
    advice = f"Run `harness train {choice.name} --out DIR`, and name that folder."
    if not isinstance(choice.system, TrainableSystem):
        advice = "Only `harness run` gives it any."
    return UsageError(f"{choice.name} has to learn from labels first. {advice}")


def _where(
    wanted: Sequence[bool], items: Sequence[T], work: Callable[[Sequence[T]], list[Row]], otherwise: Row
) -> list[Row]:
    chosen = [item for item, is_wanted in zip(items, wanted, strict=True) if is_wanted]
    results = iter(work(chosen) if chosen else ())
    return [next(results) if is_wanted else dict(otherwise) for is_wanted in wanted]


def _graph_fields(graph: ArgumentGraph) -> Row:
    return {
        "propositions": [asdict(p) | {"text": graph.text[p.start : p.end]} for p in graph.propositions],
        "links": [asdict(link) for link in graph.links],
    }
