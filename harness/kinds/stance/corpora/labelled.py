"""A user's file of labelled stances or matches."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from harness.api.errors import UsageError
from harness.kinds.stance.protocols import CON, NEUTRAL, PRO, LabelledStance
from harness.kinds.stance.splits import Example, Splits
from harness.tables import names
from harness.tables.columns import check_rows, find_column, named_column, say_what_was_read, text_of
from harness.tables.options import Reading
from harness.tables.reading import open_table
from harness.tables.table import Table
from harness.tables.topics import clean_topic, spelt_alike
from harness.texts.cleaning import clean_text

log = logging.getLogger(__name__)

Label = TypeVar("Label")

_MOST_ROWS = 1_000_000
STANCE_WORDS = {
    **dict.fromkeys(
        (PRO, "for", "favor", "favour", "in favour", "in favor", "support", "agree", "yes", "1"), PRO
    ),
    **dict.fromkeys((CON, "against", "oppose", "disagree", "no", "-1"), CON),
    **dict.fromkeys((NEUTRAL, "none", "neither", "0"), NEUTRAL),
}
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def plain_label(cell: str) -> str:
    """A spreadsheet may have saved -1 as -1.0, with a minus sign, or true as TRUE."""
    label = " ".join(cell.casefold().replace("\u2212", "-").split()).removeprefix("+")
    return label[:-2] if label.endswith((".0", ",0")) else label


@dataclass(frozen=True)
class LabelledRow:
    number: int
    text: str
    second: str
    """What the text is set against: a claim, or a point."""
    topic: str
    label: str
    split: str


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    rows: Mapping[int, LabelledRow]
    """By data row, from zero."""

    def labels(self, words: Mapping[str, Label], expected: str) -> dict[int, Label]:
        for row in self.rows.values():
            if row.label not in words:
                raise UsageError(
                    f"{self.path}, row {row.number}: the label {row.label!r:.60} is not {expected}."
                )
        return {id_: words[row.label] for id_, row in self.rows.items()}

    def splits(
        self, examples: Mapping[int, Example], comment: Callable[[Example], LabelledStance]
    ) -> Splits[Example]:
        """By the column `split`. Without one, every row is tested in turn."""
        if not any(row.split for row in self.rows.values()):
            return Splits({"test": examples}, comment, cross_validates=True)
        parts: dict[str, dict[int, Example]] = {}
        for id_, row in self.rows.items():
            if row.split not in _SPLITS:
                raise UsageError(
                    f"{self.path}, row {row.number}: the split {row.split!r:.60} is not train, dev or test."
                )
            parts.setdefault(_SPLITS[row.split], {})[id_] = examples[id_]
        return Splits({"test": {}} | dict(sorted(parts.items())), comment)


def read_labelled(task: str, data: Path | None, reading: Reading, second: Sequence[str]) -> LabelledFile:
    """`second` has the usual names of the column that each text is set against."""
    if data is None or data.is_dir():
        raise UsageError(f"The task {task} needs --data FILE, with the columns text, {second[0]} and label.")
    table = open_table(data, reading, texts=2, most=_MOST_ROWS)
    text, against, label = _columns(table, reading, second)
    topic = find_column(table, names.TOPIC)
    split = find_column(table, ["split"])
    say_what_was_read(table, [text, against], label)
    check_rows(table, [text, against], if_empty="It is left out.")
    topics = spelt_alike([clean_topic(text_of(row, topic)) for row in table.rows()])
    seconds = spelt_alike([clean_text(text_of(row, against)) for row in table.rows()])
    rows, unlabelled = {}, 0
    for id_, row in enumerate(table.rows()):
        if not ((comment := clean_text(text_of(row, text))) and (other := seconds[id_])):
            continue
        if names.normal(text_of(row, label)) in names.MISSING:
            unlabelled += 1
            continue
        cells = (plain_label(text_of(row, column)) for column in (label, split))
        rows[id_] = LabelledRow(table.numbers[id_], comment, other, topics[id_] or "", *cells)
    if not rows:
        raise UsageError(f"{data} has no labelled rows.")
    if unlabelled:
        log.warning("Leaving out %s without a label.", "1 row" if unlabelled == 1 else f"{unlabelled:,} rows")
    return LabelledFile(data, rows)


def read_stances(data: Path | None, reading: Reading) -> tuple[str, Splits[LabelledStance]]:
    """The task's name on the leaderboard, and its examples."""
    file, words = read_labelled("stances", data, reading, (*names.TOPIC, "claim", "target")), STANCE_WORDS
    if {row.label for row in file.rows.values()} == {"0", "1"}:
        log.info("The labels are 0 and 1 alone, so 0 is taken as con.")
        words = {"1": PRO, "0": CON}
    labels = file.labels(words, "pro, con or neutral")
    if not {PRO, CON} <= {*labels.values()}:
        raise UsageError(f"{data} needs both pro and con labels.")
    examples = {id_: LabelledStance(row.text, row.second, labels[id_]) for id_, row in file.rows.items()}
    return f"stances:{file.path.stem}", file.splits(examples, lambda example: example)


def _columns(table: Table, reading: Reading, second: Sequence[str]) -> tuple[str, str, str]:
    if len(reading.text_columns) > 2:
        raise UsageError(f"--columns takes the column of texts, and perhaps then that of {second[0]}s.")
    named = [*reading.text_columns, None, None][:2]
    wanted = {
        "text": (named[0], names.TEXT, f"--columns TEXT,{second[0].upper()}"),
        second[0]: (named[1], second, f"--columns TEXT,{second[0].upper()}"),
        "label": (reading.label, ("label", "gold", "goldlabel", "inputstance", "stance"), "--label"),
    }
    columns = []
    for role, (name, usual, option) in wanted.items():
        if (column := find_column(table, usual) if name is None else named_column(table, str(name))) is None:
            raise UsageError(
                f"{table.name} needs a column '{role}', or another that {option} names. "
                f"It has {names.listed(table.columns)}."
            )
        columns.append(column)
    text, against, label = columns
    return text, against, label
