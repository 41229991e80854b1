"""A threshold for a matcher that brings none."""

from collections.abc import Iterable

import numpy as np

from harness.api.errors import UsageError
from harness.kinds.keypoints.protocols import LabelledMatch, Statement
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.similarity.thresholds import best_threshold


def dev_threshold(matcher: MatcherWrapper, dev: Iterable[LabelledMatch]) -> float:
    """The one that best tells the labelled matches, topic by topic."""
    by_topic: dict[str, dict[tuple[str, str], bool]] = {}
    for example in dev:
        labels = by_topic.setdefault(example.argument.topic, {})
        labels[example.argument.text, example.point.text] = example.matches
    if len({label for labels in by_topic.values() for label in labels.values()}) < 2:
        raise UsageError(f"{matcher.name} has no `threshold`, and there are too few dev pairs to fit one on.")
    groups = []
    for topic, labels in by_topic.items():
        texts, points = (
            {text: n for n, text in enumerate(dict.fromkeys(side))} for side in zip(*labels, strict=True)
        )
        table = matcher.match([*map(Statement, texts)], [*map(Statement, points)], topic or None)
        groups.append(([table[texts[text], points[point]] for text, point in labels], [*labels.values()]))
    levels = np.unique(np.concatenate([scores for scores, _ in groups]))
    # Halfway between two scores, so that rounding moves no pair across.
    return best_threshold(groups, (levels[:-1] + levels[1:]) / 2 if len(levels) > 1 else levels)[0]
