"""Announces the kind and its tasks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness.api.hooks import hookimpl
from harness.api.kinds import Kind
from harness.api.scores import Metric
from harness.api.tasks import Task, leaderboard_name
from harness.kinds.keypoints.adapter import SimilarityMatcher
from harness.kinds.keypoints.commands import COMMANDS
from harness.kinds.keypoints.contract import CONTRACT
from harness.kinds.keypoints.corpora.labelled import read_matches
from harness.kinds.keypoints.protocols import match_hash
from harness.kinds.keypoints.runner import PointMatcher
from harness.kinds.keypoints.tasks.argkp import fingerprint
from harness.kinds.keypoints.tasks.counting import CountingTask
from harness.kinds.keypoints.tasks.discovery import DiscoveryTask
from harness.kinds.keypoints.tasks.ranking import RankingTask
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.stance.corpora.argkp import ARGKP, Split, read_argkp
from harness.tables.options import Reading

_OFFICIAL = "d71b641c7298dde04006b20828cb4e3655b3098a40a997ef91240cc32809fa04"


def argkp(data: Path | None) -> Task:
    """Matching ArgKP's arguments to the experts' key points of their own side."""
    return RankingTask(*_corpus("argkp", data), shows_stance=True)


def argkp_no_stance(data: Path | None) -> Task:
    """The same with each argument's stance hidden, so that the key points of both sides compete."""
    return RankingTask(*_corpus("argkp-no-stance", data), shows_stance=False)


def argkp_discovery(data: Path | None) -> Task:
    """Finding the key points of ArgKP's topics from the arguments alone."""
    return DiscoveryTask(*_corpus("argkp-discovery", data))


def matches(data: Path | None, reading: Reading) -> Task:
    """Your own labelled matches, in the columns text, point and label of the file that --data names."""
    return CountingTask(*read_matches(data, reading))


def _corpus(task: str, data: Path | None) -> tuple[str, dict[str, Split]]:
    splits = read_argkp(folder := ARGKP.locate(data))
    return leaderboard_name(task, fingerprint(*splits.values()), _OFFICIAL, folder), splits


_METRICS = {
    "strict_map": Metric(
        "Strict mAP", "Mean average precision of the surer half of the matches. An unlabelled one is wrong."
    ),
    "relaxed_map": Metric("Relaxed mAP", "The same, where an unlabelled match is right."),
    "uncorrected_strict": Metric(
        "Uncorrected strict", "Strict mAP as papers gave it before its correction in 2021."
    ),
    "adjusted_rand": Metric(
        "Adjusted Rand", "How well the groups agree with the experts' key points, above chance."
    ),
    "one_sided": Metric("One-sided", "The share of the assigned arguments that are on their group's side."),
    "covered": Metric("Covered", "The share of the arguments that are assigned to a point."),
    "points": Metric("Points", "How many points a topic gets.", higher_is_better=False),
    "micro_f1": Metric("Micro F1", "F1 of the matches, over all the points together."),
    "macro_f1": Metric("Macro F1", "The mean F1 of the points."),
    "precision": Metric("Precision", "The share of the matches found that are right."),
    "recall": Metric("Recall", "The share of the true matches that are found."),
    "count_error": Metric(
        "Count error",
        "How far the points' counts are off in all, as a share of the true matches.",
        higher_is_better=False,
    ),
}

KIND = Kind(
    summary="Which key points a comment makes.",
    main_task="argkp",
    metrics=_METRICS,
    contract=CONTRACT,
    adapters={"similarity": SimilarityMatcher},
    example_hash=match_hash,
    former_hash=partial(match_hash, case=str),
    commands=COMMANDS,
    runners={"point_matcher": PointMatcher},
    wrapper=MatcherWrapper,
)


@hookimpl
def register_kinds(register: Callable[[str, Kind], None]) -> None:
    register("keypoints", KIND)


@hookimpl
def register_tasks(register: Callable[[str, Callable[..., Task]], None]) -> None:
    register("argkp", argkp)
    register("argkp-no-stance", argkp_no_stance)
    register("argkp-discovery", argkp_discovery)
    register("matches", matches)
