"""Stances of real comments, scored as `harness stance` gives them: cleaned, screened, and perhaps neutral."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.api.scores import Scores
from harness.commands.apply import reporting_warnings
from harness.commands.text_command import answered
from harness.kinds.stance.commands import STANCE
from harness.kinds.stance.corpora.labelled import STANCE_WORDS, plain_label
from harness.kinds.stance.protocols import CON, NEUTRAL, PRO, STANCES, LabelledStance
from harness.kinds.stance.splits import Splits
from harness.kinds.stance.tasks.sides import StanceTask
from harness.kinds.stance.wrapper import ClassifierWrapper
from harness.statistics.metrics import f1
from harness.tables.columns import text_of
from harness.tables.predictions import number
from harness.texts.cleaning import clean_text

_ENOUGH_FOR_A_SHARE = 20
"""Comments that take a side on one claim."""


class CommentsTask(StanceTask):
    def __init__(
        self, name: str, splits: Splits[LabelledStance], unit: Callable[[LabelledStance], str] | None = None
    ) -> None:
        """`unit` names what an example is resampled with, such as its debate."""
        super().__init__(name, splits)
        self._unit = unit

    def score(self, rows: Sequence[Row], split: str) -> Scores:
        scores, examples, answers = super().score(rows, split), self.tested(split), self._saved(rows, split)
        errors = Counter[str]()
        for example, answer in zip(examples, answers, strict=True):
            if example.stance != NEUTRAL:
                errors[example.topic] += (self._side(answer) == PRO) - (example.stance == PRO)
        if sizes := _large_claims(examples):
            scores.metrics["share_error"] = fmean(100 * abs(errors[claim]) / sizes[claim] for claim in sizes)
        scores.metrics |= _with_neutral(
            [example.stance for example in examples], [a["stance"] for a in answers]
        )
        return scores

    def _columns(self) -> Sequence[str]:
        examples = self.tested("test")
        shares = ["share_error"] if _large_claims(examples) else []
        neutral = ["neutral_recall"] if any(example.stance == NEUTRAL for example in examples) else []
        return [*super()._columns(), *shares, *neutral, "called_neutral"]

    def _answers(self, classifier: ClassifierWrapper, pairs: Sequence[tuple[str, str]]) -> list[Row]:
        rows = answered(STANCE, classifier, [(clean_text(text), clean_text(topic)) for text, topic in pairs])
        return [{"score": row["stance_score"], "stance": row["stance"]} for row in reporting_warnings(rows)]

    def _details(self, rows: Sequence[Row]) -> Mapping[str, Any]:
        return {"set_aside": sum(row["stance"] is None for row in rows)}

    def _answer_in(self, row: Row) -> Row:
        """A row has a score, a `stance`, or both. Where `harness stance` left both empty, it is a miss."""
        name = "stancescore" if "stancescore" in row else "score"
        label, has_score = plain_label(text_of(row, "stance")), bool(text_of(row, name).strip())
        if label and label not in STANCE_WORDS:
            raise UsageError(f"The id {row['id']} has the stance {label!r:.60}, and not pro, con or neutral.")
        if has_score or "stance" not in row:
            score = number(row, name)
            return {"score": score, "stance": STANCE_WORDS.get(label) or (PRO if score > 0 else CON)}
        stance = STANCE_WORDS.get(label)
        return {"score": {PRO: 1.0, CON: -1.0, NEUTRAL: 0.0}.get(stance or ""), "stance": stance}

    def _side(self, answer: Row) -> str | None:
        """By the sign of the score, so that calling a hard text neutral does not dodge it."""
        return super()._side(answer) if answer["score"] or answer["stance"] in (PRO, CON) else None

    def _units(
        self, examples: Sequence[LabelledStance]
    ) -> tuple[NDArray[np.integer], NDArray[np.integer] | None]:
        if self._unit is None:
            return super()._units(examples)
        return np.unique([*map(self._unit, examples)], return_inverse=True)[1], None


def _large_claims(examples: Sequence[LabelledStance]) -> dict[str, int]:
    sizes = Counter(example.topic for example in examples if example.stance != NEUTRAL)
    return {claim: size for claim, size in sizes.items() if size >= _ENOUGH_FOR_A_SHARE}


def _with_neutral(actual: Sequence[str], predicted: Sequence[str | None]) -> dict[str, float]:
    both, texts, called = Counter(zip(actual, predicted, strict=True)), Counter(actual), Counter(predicted)
    wrongly_neutral = called[NEUTRAL] - both[NEUTRAL, NEUTRAL]
    metrics = {"called_neutral": 100 * wrongly_neutral / (texts[PRO] + texts[CON])}
    if texts[NEUTRAL]:
        metrics["neutral_recall"] = 100 * both[NEUTRAL, NEUTRAL] / texts[NEUTRAL]
        metrics["three_way_f1"] = fmean(f1(both[side, side], called[side], texts[side]) for side in STANCES)
    return metrics
