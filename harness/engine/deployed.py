"""A system or a bundle that is ready for new texts. Files and the server get their answers from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from harness.api.calibration import Calibration
from harness.api.errors import NotTrainedError
from harness.api.examples import Row
from harness.api.systems import TrainableSystem, configured
from harness.engine.context import Environment, Usage
from harness.engine.selection import Choice
from harness.storage.hashing import digest
from harness.texts.placeholders import is_placeholder
from harness.texts.readability import Vocabulary

T = TypeVar("T")

WARNING = "warning"
"""The field of a result that has one. The server sends it, and a command reports it once for all rows."""
PLACEHOLDER = 'A placeholder, such as "n/a" or "see attached", is no argument. It is set apart.'
UNANSWERED = "The model's reply could not be parsed, so there is no result."
UNREADABLE = "The model cannot read a text in another language or script, or one of emoji alone."


class Deployed:
    """A kind may subclass it, to ready its systems in its own way."""

    is_batch_independent = True
    """Whether an item's result is the same in any company, so that the server may merge requests."""
    if_unreadable: Mapping[str, Any] = {WARNING: f"{UNREADABLE} Do not rely on the result."}
    """The fields that are put over the result of an item that the model cannot read."""

    def __init__(self, choice: Choice, environment: Environment, kind: str) -> None:
        self.choice, self.name, self.kind = choice, choice.name, kind
        self.environment, self.usage = environment, Usage()
        self.calibration: Calibration | None = None
        self.built = self._ready()

    @property
    def embeds(self) -> bool:
        return hasattr(self.built, "embed")

    @property
    def revision(self) -> str:
        """It changes with whatever could change an answer."""
        plugins = {
            self.choice.plugin,
            *self.usage.plugins,
            self.environment.registry.get("kind", self.kind).plugin,
        }
        return digest(
            [self.name, self.choice.changes, self.environment.target.precision],
            [record.model_dump() for record in self.usage.components],
            sorted(plugin.code_digest for plugin in plugins),
        )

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

    def screened(
        self,
        items: Sequence[T],
        texts: Callable[[T], Iterable[str]],
        work: Callable[[Sequence[T]], list[Row]],
        fields: Sequence[str],
    ) -> list[Row]:
        """A row for each item, whose texts are clean. `work` sees no empty text and no placeholder."""
        rows: list[Row] = [dict.fromkeys(fields) for _ in items]
        arguments: dict[int, T] = {}
        for index, item in enumerate(items):
            if not all(texts(item)):
                continue
            if any(map(is_placeholder, texts(item))):
                rows[index][WARNING] = PLACEHOLDER
            else:
                arguments[index] = item
        results = work([*arguments.values()]) if arguments else []
        unanswered = getattr(self.built, "unanswered", ())
        for (index, item), row in zip(arguments.items(), results, strict=True):
            if tuple(texts(item)) in unanswered:
                row = {**dict.fromkeys(fields), WARNING: UNANSWERED}
            rows[index] = row if all(map(self.can_read, texts(item))) else {**row, **self.if_unreadable}
        return rows

    def can_read(self, text: str) -> bool:
        """Ask once the system has answered something, as it may not open its graphs until then."""
        return all(vocabulary.can_read(text) for vocabulary in self._vocabularies)

    @cached_property
    def _vocabularies(self) -> list[Vocabulary]:
        return [Vocabulary(graph.tokenizer) for graph in self.usage.graphs if graph.has_tokenizer]

    def _ready(self) -> Any:
        return self._build({})

    def _build(self, changes: Mapping[str, object]) -> Any:
        system = configured(self.name, self.choice.system, changes) if changes else self.choice.system
        return replace(self.choice, system=system).build(self.environment, self.usage, 0, self.kind)

    def _untrained(self) -> NotTrainedError:
        advice = f"Run `harness train {self.name} --out DIR`, and name that folder."
        if not isinstance(self.choice.system, TrainableSystem):
            advice = "Only `harness run` gives it any."
        return NotTrainedError(f"{self.name} has to learn from labels first. {advice}")


def needs_labels(built: object) -> bool:
    return hasattr(built, "fit") and getattr(built, "supervised", True)


def deploy(choice: Choice, environment: Environment, kind: str) -> Deployed:
    return (environment.registry.kind(kind).deployed or Deployed)(choice, environment, kind)
