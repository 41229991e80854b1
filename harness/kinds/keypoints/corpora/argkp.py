"""ArgKP as labelled matches. The stance kind reads the corpus."""

from harness.kinds.keypoints.protocols import LabelledMatch
from harness.kinds.stance.corpora.argkp import Split


def labelled_matches(split: Split) -> list[LabelledMatch]:
    return [
        LabelledMatch(split.arguments[argument], split.key_points[point], matches)
        for (argument, point), matches in split.matches.items()
    ]
