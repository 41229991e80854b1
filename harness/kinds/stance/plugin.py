"""Announces the kind and its tasks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from harness.api.hooks import hookimpl
from harness.api.kinds import Kind
from harness.api.scores import Metric
from harness.api.tasks import Task, leaderboard_name
from harness.kinds.stance.commands import STANCE
from harness.kinds.stance.contract import CONTRACT
from harness.kinds.stance.corpora.arc import ARC, read_arc
from harness.kinds.stance.corpora.argkp import ARGKP, SPLITS, read_argkp
from harness.kinds.stance.corpora.convarg import CONVARG
from harness.kinds.stance.corpora.labelled import read_stances
from harness.kinds.stance.corpora.perspectrum import NEAR_ARGKP_TEST, PERSPECTRUM, read_perspectrum
from harness.kinds.stance.corpora.pooled import comments_to_train_on
from harness.kinds.stance.protocols import LabelledStance, stance_hash
from harness.kinds.stance.runner import StanceClassifier
from harness.kinds.stance.splits import Splits
from harness.kinds.stance.tasks.comments import CommentsTask
from harness.kinds.stance.tasks.sides import StanceTask
from harness.kinds.stance.wrapper import ClassifierWrapper
from harness.tables.options import Reading

_OFFICIAL = {
    "argkp-stance": "a01f7d217865d00ff2e18eba459e7c1d638baca165b155a23671634283b8feb2",
    "perspectrum": "35180f5a3862d29bf975a37598758c7755b9d8123e0bcf4d15fda28a13e7cda9",
    "stance-comments": "4a3e015f559531c5a18ba3dea2af24b9d55a3e4b1f602a30aeaa52a0e6020b15",
    "stance-pooled": "243d50fe3fda2f8d8f46bce8bd5badd7f314a44c02933fc425e602e546c41efa",
}


def argkp_stance(data: Path | None) -> Task:
    """Whether each of ArgKP's arguments is for or against its topic."""
    return _task("argkp-stance", _arguments(folder := ARGKP.locate(data)), folder)


def perspectrum(data: Path | None) -> Task:
    """Whether each of Perspectrum's perspectives is for or against its claim."""
    return _task("perspectrum", read_perspectrum(folder := PERSPECTRUM.locate(data)), folder)


def pooled(data: Path | None) -> Task:
    """Both stance corpora, less Perspectrum's claims on ArgKP's test topics. Train on this one."""
    first = _arguments(ARGKP.locate(data))
    second = read_perspectrum(folder := PERSPECTRUM.locate(data), without=NEAR_ARGKP_TEST)
    return _task("stance-pooled", {name: first[name] + second[name] for name in first}, folder.parent)


def pooled_comments(data: Path | None) -> Task:
    """Real comments and short arguments to train on, with the dev and test comments of arc."""
    debates = read_arc(folder := ARC.locate(data))
    splits = {name: [item for comment in debates[name] for item in comment.stances()] for name in SPLITS}
    return _task("stance-comments", splits | {"train": comments_to_train_on(data)}, folder.parent)


def stances(data: Path | None, reading: Reading) -> Task:
    """Your own labelled stances, in the columns text, topic and label of the file that --data names."""
    return CommentsTask(*read_stances(data, reading))


def _arguments(folder: Path) -> dict[str, list[LabelledStance]]:
    return {name: [*split.arguments.values()] for name, split in read_argkp(folder).items()}


def _task(task: str, parts: Mapping[str, Sequence[LabelledStance]], folder: Path) -> Task:
    splits = Splits.numbered(parts, lambda example: example)
    return StanceTask(leaderboard_name(task, splits.fingerprint, _OFFICIAL[task], folder), splits)


_METRICS = {
    "macro_f1": Metric("Macro F1", "The mean F1 of the two sides."),
    "auc": Metric("AUC", "How often a text for its claim outscores one against."),
    "share_error": Metric(
        "Share error", "By how many points the share in favour of a claim is off.", higher_is_better=False
    ),
    "neutral_recall": Metric(
        "Neutral recall", "The share of the texts with no side that are called neutral."
    ),
    "called_neutral": Metric(
        "Called neutral",
        "The share of the texts with a side that are called neutral.",
        higher_is_better=False,
    ),
}

KIND = Kind(
    summary="Whether a text is for or against a claim.",
    main_task="argkp-stance",
    metrics=_METRICS,
    contract=CONTRACT,
    example_hash=stance_hash,
    former_hash=partial(stance_hash, case=str),
    commands=[STANCE.command()],
    routes=lambda: [STANCE.route()],
    runners={"stance_classifier": StanceClassifier},
    corpora=[ARGKP, PERSPECTRUM, ARC, CONVARG],
    wrapper=ClassifierWrapper,
)


@hookimpl
def register_kinds(register: Callable[[str, Kind], None]) -> None:
    register("stance", KIND)


@hookimpl
def register_tasks(register: Callable[[str, Callable[..., Task]], None]) -> None:
    register("argkp-stance", argkp_stance)
    register("perspectrum", perspectrum)
    register("stance-pooled", pooled)
    register("stances", stances)
    register("stance-comments", pooled_comments)
