"""Rebuilding a paper's results table in one command."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import CorpusUnavailableError, unknown
from harness.api.scores import Published
from harness.commands.corpora import find_corpus
from harness.commands.run import run
from harness.commands.train import train
from harness.engine.published import CDCP_FIGURES, UKP_FIGURES
from harness.engine.registry import Registry
from harness.engine.selection import Settings, load_task
from harness.results.schema import Entry
from harness.storage.cache import model_folder
from harness.storage.downloads import data_folder
from harness.storage.trained import is_trained

log = logging.getLogger(__name__)

PRESETS = ("default", "paper")


@dataclass(frozen=True)
class _System:
    name: str
    minutes: tuple[float, float]
    """Roughly, on two cores, for each preset. The paper's are scaled from the default's, and not timed."""
    deviation: str | None = None
    """How our method differs, whatever the schedule."""
    reads_glove: bool = False


@dataclass(frozen=True)
class _Paper:
    task: str
    metrics: Sequence[str]
    figures: Sequence[Published]
    systems: Sequence[_System]


_BART_MINUTES = (50, 2500)
_UNSTATED = "BART's size, decoding and alignment are our choice"
_PAPERS = {
    "reweighting": _Paper(
        "ukp",
        ("f_mean", "f_sim", "f_dissim"),
        UKP_FIGURES,
        (
            _System("bert_mean", (2, 2)),
            _System("compressed_only_bart", (5, 5), _UNSTATED),
            _System("reweighted_bart", (1, 1), f"{_UNSTATED}; alpha is tuned for each fold"),
        ),
    ),
    "plba": _Paper(
        "cdcp",
        ("link_f1", "type_f1"),
        CDCP_FIGURES,
        (
            _System("svm_strict", (4, 20), "no features from parsers", reads_glove=True),
            _System("rnn_basic", (10, 6), reads_glove=True),
            _System("deep_basic_pg", (7, 30), reads_glove=True),
            _System("deep_residual_lg", (8, 30), reads_glove=True),
            _System("tsp_plba", (13, 130), "BERT in place of ELMo", reads_glove=True),
            _System("plba", (28, 5000), "a proposition is the mean of its tokens"),
        ),
    ),
}


@dataclass(frozen=True)
class Reproduced:
    system: str
    published: Published
    ours: Entry | None
    """None if the system failed."""
    deviations: list[str]


@dataclass(frozen=True)
class Reproduction:
    task: str
    metrics: Sequence[str]
    rows: list[Reproduced]
    minutes: float
    """A rough estimate for two cores, if nothing is cached."""


def reproduce(
    paper: str,
    *,
    preset: str = "default",
    data: str | Path | None = None,
    out: str | Path = "results",
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    estimate_only: bool = False,
) -> Reproduction:
    """Train what is missing, run each system of the paper's table, and add them to the leaderboard."""
    if paper not in _PAPERS:
        raise unknown("paper", paper, _PAPERS)
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    plan, given = _PAPERS[paper], dict(settings or {})
    names = [each.name for each in plan.systems]
    bart = model_folder("bart" if preset == "default" else f"bart-{preset}")
    needs_bart = paper == "reweighting" and not is_trained(str(bart))
    if stray := given.keys() - {*names, *(["bart"] if needs_bart else [])}:
        raise unknown("system to run or train", min(stray), names)
    column = PRESETS.index(preset)
    minutes = sum(each.minutes[column] for each in plan.systems) + needs_bart * _BART_MINUTES[column]
    log.info(
        "This takes about %s on two cores%s. What is cached or checkpointed is not done again.",
        f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.0f} hours",
        ", most of it to train BART" if needs_bart else "",
    )
    if estimate_only:
        return Reproduction(plan.task, plan.metrics, [], minutes)

    # A missing corpus should show before the training, and not after it.
    task = load_task(Registry(), plan.task, data_folder(data)).task.info.name
    if needs_bart:
        training = {"bart": {"preset": preset, **given.pop("bart", {})}}
        train("bart", out=bart, data=data, settings=training, device=device)
    changes = {
        each.name: _changes(each, preset, bart, data) | dict(given.get(each.name, {}))
        for each in plan.systems
    }
    result = run(
        names, task=plan.task, data=data, out=out, settings=changes, device=device, precision=precision
    )
    entries = {entry.system: entry for board in result.tasks.values() for entry in board.entries}
    published = {each.system: each for each in plan.figures}
    rows = [
        Reproduced(each.name, published[each.name], entries.get(each.name), _deviations(each, entries))
        for each in plan.systems
    ]
    return Reproduction(task, plan.metrics, rows, minutes)


def _changes(system: _System, preset: str, bart: Path, data: str | Path | None) -> dict[str, object]:
    changes: dict[str, object] = {}
    if system.reads_glove:
        with suppress(CorpusUnavailableError):
            find_corpus("glove", data_folder(data))
            changes["vectors"] = "glove"
    if preset != "default" and system.name != "bert_mean":
        changes |= {"compressor": str(bart)} if system.name.endswith("_bart") else {"preset": preset}
    return changes


def _deviations(system: _System, entries: Mapping[str, Entry]) -> list[str]:
    if (entry := entries.get(system.name)) is None:
        return ["it failed"]
    no_glove = system.reads_glove and entry.settings.get("vectors") != "glove"
    own = [
        key
        for key in entry.changed_settings
        if key in ("model", "encoder", "encoder_model", "pooler", "alpha")
    ]
    found = [
        system.deviation,
        entry.shortened,
        "other word vectors than GloVe" if no_glove else None,
        *(f"{key}={entry.settings[key]}" for key in own),
        entry.precision if entry.precision != "fp32" else None,
    ]
    return [each for each in found if each]
