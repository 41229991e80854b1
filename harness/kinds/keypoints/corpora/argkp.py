"""ArgKP as labelled matches. The stance kind reads the corpus."""

from collections.abc import Sequence

from harness.kinds.keypoints.protocols import LabelledMatch
from harness.kinds.stance.corpora.argkp import Split


def labelled_matches(split: Split) -> list[LabelledMatch]:
    return [
        LabelledMatch(split.arguments[argument], split.key_points[point], matches)
        for (argument, point), matches in split.matches.items()
    ]


def as_split(examples: Sequence[LabelledMatch]) -> Split:
    """Another corpus in ArgKP's form. Its comments and points are numbered as they first occur."""
    arguments = {a: str(n) for n, a in enumerate(dict.fromkeys(example.argument for example in examples))}
    points = {p: str(n) for n, p in enumerate(dict.fromkeys(example.point for example in examples))}
    return Split(
        {id_: argument for argument, id_ in arguments.items()},
        {id_: point for point, id_ in points.items()},
        {(arguments[example.argument], points[example.point]): example.matches for example in examples},
    )
