"""A system or a bundle that is ready for new texts. Files and the server get their answers from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

from harness.api.calibration import Calibration
from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.api.systems import TrainableSystem, configured
from harness.engine.context import Environment, Usage
from harness.engine.selection import Choice

T = TypeVar("T")


class Deployed:
    """A kind may subclass it, to ready its systems in its own way."""

    is_batch_independent = True
    """Whether an item's result is the same in any company, so that the server may merge requests."""

    def __init__(self, choice: Choice, environment: Environment, kind: str) -> None:
        self.choice, self.name, self.kind = choice, choice.name, kind
        self.environment, self.usage = environment, Usage()
        self.calibration: Calibration | None = None
        self.built = self._ready()

    @property
    def embeds(self) -> bool:
        return hasattr(self.built, "embed")

    def describe(self) -> Row:
        return {
            "name": self.name,
            "kind": self.kind,
            "precision": self.usage.precision or self.environment.target.precision,
            "provider": ", ".join(sorted(self.usage.providers)) or None,
            "embeddings": self.embeds,
            "threshold": self.calibration and self.calibration.threshold,
            "threshold_without_topic": self.calibration and self.calibration.threshold_for(None),
        }

    def call(self, work: Callable[..., T], *arguments: object) -> T:
        """Token vectors are kept for one batch alone, so that memory stays flat."""
        try:
            return work(*arguments)
        finally:
            self.environment.memo.forget()

    def _ready(self) -> Any:
        return self._build({})

    def _build(self, changes: Mapping[str, object]) -> Any:
        system = configured(self.name, self.choice.system, changes) if changes else self.choice.system
        return replace(self.choice, system=system).build(self.environment, self.usage, 0, self.kind)

    def _untrained(self) -> UsageError:
        advice = f"Run `harness train {self.name} --out DIR`, and name that folder."
        if not isinstance(self.choice.system, TrainableSystem):
            advice = "Only `harness run` gives it any."
        return UsageError(f"{self.name} has to learn from labels first. {advice}")


def deploy(choice: Choice, environment: Environment, kind: str) -> Deployed:
    return (environment.registry.kind(kind).deployed or Deployed)(choice, environment, kind)


def skipping_blanks(
    items: Sequence[T],
    texts: Callable[[T], Iterable[str]],
    work: Callable[[Sequence[T]], list[Row]],
    fields: Sequence[str],
) -> list[Row]:
    """A row for each item. One with an empty text gets nulls, and `work` never sees it."""
    is_full = [all(map(str.strip, texts(item))) for item in items]
    rows = iter(work([*compress(items, is_full)]) if any(is_full) else ())
    return [next(rows) if full else dict.fromkeys(fields) for full in is_full]
