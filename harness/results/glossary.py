"""What the metrics of a leaderboard are called, and what they mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.api.scores import Metric
from harness.results.schema import TaskBoard


@dataclass(frozen=True)
class Glossary:
    kinds: Sequence[Mapping[str, Metric]]

    def metric(self, board: TaskBoard, name: str) -> Metric:
        """A board does not name its kind, so the one that knows most of its metrics is asked."""
        known = max(self.kinds, key=lambda kind: len(kind.keys() & board.columns), default={})
        words = re.sub(r"\b(f1|auc)\b", lambda found: found[0].upper(), name.replace("_", " "))
        return known.get(name) or Metric(words[:1].upper() + words[1:])
