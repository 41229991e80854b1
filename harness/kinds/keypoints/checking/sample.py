"""Drawing comments at random, for a person to label without seeing the model's answers."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.examples import Row
from harness.kinds.keypoints.checking.frame import Frame, offered, population, texts_hash, wording_hash
from harness.kinds.keypoints.checking.labels import SAMPLE_SHEET
from harness.kinds.keypoints.points import Point
from harness.kinds.keypoints.questions import Question
from harness.kinds.keypoints.submissions import Submission
from harness.results.page.sections import render
from harness.storage.hashing import digest
from harness.tables.output import TABLES, Formats, Output, workbook
from harness.tables.writing import Sheet

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Drawn:
    question: str
    row: Submission
    claim: str | None
    points: Sequence[Point]
    frame: Frame

    @property
    def cells(self) -> Row:
        """Those of its line in a checked file, with the labels left blank."""
        blank = {
            "question": self.question,
            "topic": self.claim,
            "text": self.row.text,
            "stance": "",
            "points": "",
        }
        return blank | {"drawn": "yes", "frame": self.frame.model_dump_json()}

    @property
    def needs_side(self) -> bool:
        return bool(self.claim or any(point.stance for point in self.points)) and not self.row.ticked


def draw(question: Question, size: int, seed: int, *, unique: bool) -> Iterator[Drawn]:
    """From each topic, in random order. A larger sample with the same seed starts with the smaller."""
    for topic, listed in question.points.items():
        rows = population([row for row in question.rows if row.topic == topic], unique=unique)
        points = [point for point in listed if not point.is_deleted]
        if len(rows) < size:
            log.info("%s has only %d comments, so all are drawn.", topic or question.name, len(rows))
        order = [*range(len(rows))]
        random.Random(f"{seed} {question.name} {topic}").shuffle(order)
        frame = Frame(
            texts=texts_hash(rows), topic=topic and wording_hash(topic), points=offered(points), draw=0
        )
        for place in order[:size]:
            yield Drawn(question.name, rows[place], topic, points, frame.model_copy(update={"draw": place}))


def formats(drawn: Sequence[Drawn]) -> Formats:
    lists = [*dict.fromkeys((line.question, tuple(line.points)) for line in drawn)]

    def sheets(output: Output) -> dict[str, Sheet]:
        points = [{**vars(point), "question": question} for question, listed in lists for point in listed]
        scopes = [column for column in ("question", "topic") if column in output.columns]
        return {
            SAMPLE_SHEET: Sheet(output.rows, output.columns),
            "Points": Sheet(points, ["id", "name", "text", "stance", *scopes]),
        }

    def page(output: Output) -> Iterator[str]:
        lines = [
            {
                "cells": cells,
                "heading": line.claim or line.question,
                "needsSide": line.needs_side,
                "list": lists.index((line.question, tuple(line.points))),
            }
            for line, cells in zip(drawn, output.rows, strict=True)
        ]
        sample = {
            "columns": output.columns,
            "lines": lines,
            "lists": [[[p.id, p.name, p.text, p.stance] for p in listed] for _, listed in lists],
        }
        # The browser keeps the labels under this name, which no other sample has.
        yield render(Path(__file__).with_name("sample.html"), sample={**sample, "name": digest(sample)[:16]})

    return {**TABLES, "xlsx": workbook(sheets), "html": page}
