"""Labelled pairs in UKP ASPECT's format: the real corpus, and the packaged sample."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import LabelledPair, Pair
from harness.storage.decoding import read_json, read_text
from harness.storage.downloads import Source, has_checksum
from harness.storage.hashing import digest

PACKAGED = Path(__file__).parent / "packaged"

_FILE = "UKP_ASPECT.tsv"

UKP = Source(
    name="ukp",
    licence="CC BY-NC",
    citation="Reimers, Schiller, Beck, Daxenberger, Stab and Gurevych, ACL 2019. Labelled by crowd workers.",
    url="https://tudatalib.ulb.tu-darmstadt.de/bitstream/handle/tudatalib/1998/UKP_ASPECT.zip"
    "?sequence=1&isAllowed=y",
    contents=(_FILE,),
    verify=has_checksum(_FILE, "3b25bf54202f1cbee274c7ff399c16233a4ca2da8f5beb2521f31d5a25a778b6"),
    size=lambda folder: f"{len(read_ukp(folder).examples):,} pairs",
)
SAMPLE = Source(
    name="sample",
    licence="Apache-2.0",
    citation="Model-written and model-labelled.",
    url="",
    contents=(),
    verify=None,
    size=lambda _: f"{len(read_sample().examples):,} pairs",
    packaged=PACKAGED,
)

_COLUMNS = ("topic", "sentence_1", "sentence_2", "label")
_GRADES = {"DTORCD": 0, "NS": 1, "SS": 2, "HS": 3}
_SIMILAR = ("SS", "HS")


@dataclass(frozen=True)
class Fold:
    """The topics of each split."""

    train: tuple[str, ...]
    dev: tuple[str, ...]
    test: tuple[str, ...]


@dataclass(frozen=True)
class PairCorpus:
    examples: list[LabelledPair]
    folds: list[Fold]

    @property
    def fingerprint(self) -> str:
        """Of the content, so that the way a file was saved does not matter."""
        examples = [(e.pair.topic, e.pair.first, e.pair.second, e.grade) for e in self.examples]
        folds = [[sorted(fold.train), sorted(fold.dev), sorted(fold.test)] for fold in self.folds]
        return digest(examples, folds)


def dev_topics(folds: Sequence[Fold]) -> set[str]:
    """Those of all the folds together. If that leaves none to train on, those of the first."""
    dev = {topic for fold in folds for topic in fold.dev}
    topics = {topic for fold in folds for topic in (*fold.train, *fold.dev, *fold.test)}
    return dev if topics - dev else set(folds[0].dev)


def read_ukp(folder: Path) -> PairCorpus:
    own_folds = folder / "folds.json"
    return read_corpus(folder / _FILE, own_folds if own_folds.is_file() else PACKAGED / "ukp-folds.json")


def read_sample() -> PairCorpus:
    return read_corpus(PACKAGED / "sample.tsv", PACKAGED / "sample-folds.json")


def read_corpus(pairs_file: Path, folds_file: Path) -> PairCorpus:
    corpus = PairCorpus(_read_pairs(pairs_file), _read_folds(folds_file))
    present = {example.pair.topic or "" for example in corpus.examples}
    listed = {topic for fold in corpus.folds for topic in (*fold.train, *fold.dev, *fold.test)}
    if missing := sorted(listed - present):
        raise UsageError(
            f"{pairs_file} is incomplete: it has no pairs for {len(missing)} of the {len(listed)} topics "
            f"in the folds, such as '{missing[0]}'."
        )
    if stray := sorted(present - listed):
        raise UsageError(f"{pairs_file} has pairs on the topic '{stray[0]}', which is in no fold.")
    return corpus


def _read_pairs(path: Path) -> list[LabelledPair]:
    lines = read_text(path).split("\n")
    rows = [(number, line.split("\t")) for number, line in enumerate(lines, 1) if line.strip()]
    # Quotation marks are text, even where they look like CSV's: the published figures were got that way.
    # Only a file that quotes its header too has been through a CSV writer.
    if any(cell.lower() == '"sentence_1"' for _, cells in rows for cell in cells):
        rows = [(number, next(csv.reader(["\t".join(cells)], delimiter="\t"))) for number, cells in rows]

    names = ([cell.strip().lower() for cell in cells] for _, cells in rows)
    start, header = next(((i, row) for i, row in enumerate(names) if set(_COLUMNS) <= set(row)), (0, None))
    if header is None:
        raise UsageError(f"{path} has no tab-separated header with the columns {', '.join(_COLUMNS)}.")
    return [_example(header, cells, f"{path}, line {number}") for number, cells in rows[start + 1 :]]


def _example(header: list[str], cells: list[str], place: str) -> LabelledPair:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise UsageError(f"{place} is damaged: it has {len(cells)} fields, and the header has {len(header)}.")
    row = {name: cell.strip() for name, cell in zip(header, cells, strict=False)}
    if empty := [name for name in _COLUMNS if not row.get(name)]:
        raise UsageError(f"{place} is damaged: it has no {empty[0]}.")
    if (label := row["label"].upper()) not in _GRADES:
        raise UsageError(
            f"{place} is damaged: the label '{row['label']}' is not one of {', '.join(_GRADES)}."
        )
    return LabelledPair(
        Pair(row["sentence_1"], row["sentence_2"], row["topic"]), label in _SIMILAR, _GRADES[label]
    )


def _read_folds(path: Path) -> list[Fold]:
    folds = read_json(path, list[Fold])
    if not folds or not all(fold.dev and fold.test for fold in folds):
        raise UsageError(f"{path} must list folds that each have dev and test topics.")
    for number, fold in enumerate(folds):
        topics = (*fold.train, *fold.dev, *fold.test)
        if repeated := [topic for topic in topics if topics.count(topic) > 1]:
            raise UsageError(f"{path} has the topic '{repeated[0]}' twice in fold {number}.")
    return folds
