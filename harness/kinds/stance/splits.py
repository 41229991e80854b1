"""The labelled examples of a task on stances or matches, and which of them a system may learn from."""

import logging
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from harness.api.errors import UsageError
from harness.api.examples import spread
from harness.api.tasks import TrainingData
from harness.engine.wrapper import Wrapper
from harness.kinds.similarity.corpora.folds import folds_of, group_names
from harness.kinds.stance.protocols import LabelledStance, stance_hash
from harness.storage.hashing import digest

log = logging.getLogger(__name__)

Example = TypeVar("Example")
Wrapped = TypeVar("Wrapped", bound=Wrapper)


def fingerprint(*splits: Sequence[Any]) -> str:
    # `astuple` gives the same, but its copying takes seconds on a large corpus.
    def values(part: Any) -> Any:
        return [*map(values, vars(part).values())] if is_dataclass(part) else part

    return digest([[*map(values, split)] for split in splits])


@dataclass(frozen=True)
class Fold(Generic[Example]):
    """Each part has its examples by id."""

    train: Mapping[int, Example]
    dev: Mapping[int, Example]
    test: Mapping[int, Example]


@dataclass(frozen=True)
class Splits(Generic[Example]):
    parts: Mapping[str, Mapping[int, Example]]
    """By split and id. Only `test` is needed."""
    comment: Callable[[Example], LabelledStance]
    """An example's text and topic."""
    cross_validates: bool = False
    """Whether, for want of other splits, the test examples take turns as training data."""

    @classmethod
    def numbered(
        cls, parts: Mapping[str, Sequence[Example]], comment: Callable[[Example], LabelledStance]
    ) -> Self:
        return cls({name: dict(enumerate(examples)) for name, examples in parts.items()}, comment)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(*([*examples.values()] for examples in self.parts.values()))

    def examples(self, split: str) -> Mapping[int, Example]:
        return self.parts[split] if split in self.parts else self._folds[0].dev

    def training_data(self) -> TrainingData:
        """Where the examples take turns, all but the first fold's dev examples are for training."""
        fold = self._folds[0]
        train, dev = [*fold.train.values(), *(fold.test.values() if self.cross_validates else ())], fold.dev
        if not train:
            raise UsageError("This data has no examples to train on.")
        return TrainingData(train, [*dev.values()], fingerprint(train, [*dev.values()]))

    def fitted(
        self, wrap: Callable[[], Wrapped], split: str, needs_dev: Callable[[Wrapped], bool] = lambda _: False
    ) -> Iterator[tuple[Wrapped, Mapping[int, Example], Mapping[int, Example]]]:
        """For each fold, a system that has learnt from it, its dev examples, and those to predict.

        A system that needs no labels, and nothing tuned on dev data, predicts all of them at once.
        """
        system = wrap()
        if not (system.needs_labels or needs_dev(system) or (system.learns and "train" in self.parts)):
            yield system, {}, self.examples(split)
            return
        if system.needs_labels and not (self.cross_validates or "train" in self.parts):
            raise UsageError(f"This task has no training data. {system.untrained()}")
        for number, fold in enumerate(self._folds if split == "test" else self._folds[:1]):
            system = wrap() if number else system
            if fold.train:
                system.fit([*fold.train.values()], [*fold.dev.values()])
            yield system, fold.dev, fold.test if split == "test" else self.examples("dev")

    def limited(self, count: int, label: Callable[[Example], Hashable]) -> Self:
        """With about as many of each label, so that even a few examples can be scored."""

        def some(examples: Mapping[int, Example]) -> dict[int, Example]:
            by_label: dict[Hashable, list[int]] = {}
            for id_, example in examples.items():
                by_label.setdefault(label(example), []).append(id_)
            shares = (max((count + rest) // len(by_label), 1) for rest in reversed(range(len(by_label))))
            chosen = (id_ for ids in by_label.values() for id_ in spread(ids, next(shares)))
            return {id_: examples[id_] for id_ in chosen}

        return replace(self, parts={name: some(examples) for name, examples in self.parts.items()})

    @cached_property
    def _folds(self) -> list[Fold[Example]]:
        test = self.parts["test"]
        if self.cross_validates:
            return self._in_turns(test)
        if not self.parts.keys() & {"train", "dev"}:
            raise UsageError("This data is for testing only: it has no train or dev examples.")
        train = self._untested(self.parts.get("train", {}))
        if "dev" in self.parts:
            return [Fold(train, self._untested(self.parts["dev"]), test)]
        dev = self._in_turns(train)[0].dev
        return [Fold({id_: example for id_, example in train.items() if id_ not in dev}, dev, test)]

    def _untested(self, examples: Mapping[int, Example]) -> dict[int, Example]:
        tested = {stance_hash(self.comment(example)) for example in self.parts["test"].values()}
        kept = {id_: e for id_, e in examples.items() if stance_hash(self.comment(e)) not in tested}
        if len(kept) < len(examples):
            log.info(
                "%d examples are in the test data too, so nothing learns from them.",
                len(examples) - len(kept),
            )
        return kept

    def _in_turns(self, examples: Mapping[int, Example]) -> list[Fold[Example]]:
        comments = [*map(self.comment, examples.values())]
        groups = group_names([c.topic for c in comments], [[c.text.casefold()] for c in comments])

        def part(names: Sequence[str]) -> dict[int, Example]:
            return {id_: examples[id_] for id_, group in zip(examples, groups, strict=True) if group in names}

        return [Fold(part(fold.train), part(fold.dev), part(fold.test)) for fold in folds_of(groups)]
