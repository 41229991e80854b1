"""What the tasks on a corpus in ArgKP's form have in common."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import astuple
from typing import Any, Self

from harness.api.errors import UsageError
from harness.api.examples import spread
from harness.api.tasks import TaskInfo, TrainingData
from harness.kinds.keypoints.corpora.argkp import labelled_matches
from harness.kinds.keypoints.protocols import LabelledMatch
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.stance.corpora.argkp import Split
from harness.storage.hashing import digest


def fingerprint(*splits: Split) -> str:
    def content(split: Split) -> list[Any]:
        statements = (*split.arguments.items(), *split.key_points.items())
        return [[(id_, *astuple(statement)) for id_, statement in statements], sorted(split.matches.items())]

    return digest([*map(content, splits)])


class KeyPointTask:
    def __init__(self, name: str, splits: Mapping[str, Split], metrics: Sequence[str]) -> None:
        self.info = TaskInfo(
            name=name, kind="keypoints", metrics=metrics, fingerprint=fingerprint(*splits.values())
        )
        self._splits = splits

    def training_data(self) -> TrainingData:
        train, dev = self._split("train"), self._split("dev")
        return TrainingData(labelled_matches(train), labelled_matches(dev), fingerprint(train, dev))

    def tested(self, split: str) -> list[LabelledMatch]:
        return labelled_matches(self._split(split))

    def limited(self, count: int) -> Self:
        """Arguments of each split's first topic, since they are ranked and grouped within one."""

        def part(split: Split) -> Split:
            topic = next(iter(split.arguments.values())).topic
            arguments = dict(
                spread([item for item in split.arguments.items() if item[1].topic == topic], count)
            )
            matches = {pair: label for pair, label in split.matches.items() if pair[0] in arguments}
            return Split(arguments, split.key_points, matches)

        smaller = copy(self)
        smaller._splits = {name: part(split) for name, split in self._splits.items()}
        return smaller

    def _split(self, name: str) -> Split:
        if name not in self._splits:
            raise UsageError(f"{self.info.name} has no {name} data.")
        return self._splits[name]

    def _fitted(self, build: Callable[[], Any]) -> MatcherWrapper:
        matcher = MatcherWrapper.of(build)
        if matcher.needs_labels or (matcher.learns and "train" in self._splits):
            matcher.fit(self.tested("train"), self.tested("dev"))
        return matcher
