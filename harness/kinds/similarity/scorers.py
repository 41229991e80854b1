"""What the tasks on pairs share: asking a scorer, and reading its saved scores."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from harness.api.components import Floats
from harness.api.errors import HarnessError, UsageError
from harness.api.examples import LabelledPair, Pair, Row
from harness.storage.hashing import digest
from harness.tables.predictions import by_id

Grid = Sequence[Mapping[str, float]]


def score_pairs(scorer: Any, pairs: Sequence[Pair]) -> tuple[Grid, Floats]:
    """The scorer's grid, which is one empty point if it has none, and scores of shape (grid, pairs)."""
    if isinstance(scorer, TunableScorer):
        grid, scores = scorer.grid, np.asarray(scorer.score_grid(pairs), dtype=float)
    else:
        grid, scores = [{}], np.asarray([scorer.score(pairs)], dtype=float)
    if scores.shape != (len(grid), len(pairs)):
        raise HarnessError(f"It gave scores of shape {scores.shape[1:]} for {len(pairs)} pairs.")
    if not np.isfinite(scores).all():
        raise HarnessError("It gave scores that are NaN or infinite.")
    return grid, scores


def is_supervised(scorer: Any) -> bool:
    return isinstance(scorer, SupervisedScorer) and getattr(scorer, "supervised", True)


def pair_mark(pair: Pair) -> str:
    """A hash by which a pair is known in any file, whichever text comes first."""
    return digest(sorted(" ".join(text.split()) for text in (pair.first, pair.second)))[:12]


def pair_marks(examples: Iterable[LabelledPair]) -> list[str]:
    return sorted({pair_mark(each.pair) for each in examples})


def is_in_sample(scorer: Any, tested: Iterable[LabelledPair], fingerprint: str) -> bool:
    """Whether the scorer came trained or tuned on any of the pairs. Its `marks` say on what."""
    marks = set(getattr(scorer, "marks", ()))
    return bool(marks) and (fingerprint in marks or any(pair_mark(each.pair) in marks for each in tested))


def saved_scores(rows: Sequence[Row], fold: int, part: str, ids: Sequence[int]) -> dict[int, float]:
    chosen = [row for row in rows if (row.get("fold"), row.get("split")) == (fold, part)]
    scores = {
        row["id"]: row["score"]
        for row in chosen
        if isinstance(row.get("id"), int) and isinstance(row.get("score"), int | float)
    }
    if len(chosen) != len(ids) or not all(math.isfinite(scores.get(id_, math.nan)) for id_ in ids):
        raise UsageError(f"Fold {fold} needs one finite score for each of its {len(ids)} {part} pairs.")
    return scores


class PairScorer(Protocol):
    def score(self, pairs: Sequence[Pair]) -> Floats:
        """A score for each pair. Thresholds are sought between 0 and 1."""


@runtime_checkable
class TunableScorer(Protocol):
    """A scorer with alternatives that the task chooses among on dev data."""

    grid: Sequence[Mapping[str, float]]

    def score_grid(self, pairs: Sequence[Pair]) -> Floats:
        """Scores of shape (grid, pairs), in one call so that the alternatives share their work."""


@runtime_checkable
class SupervisedScorer(Protocol):
    """A scorer that learns from labels. The task builds and fits one for each fold."""

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None: ...


def score_rows(given: Sequence[Row], fold: int, part: str, ids: Sequence[int]) -> list[Row]:
    """A row without a fold holds for all folds."""
    own = [
        {"id": row.get("id"), "score": row.get("score")}
        for row in given
        if row.get("fold") in (None, "", fold, str(fold))
    ]
    rows = zip(ids, by_id(own, ids), strict=True)
    return [{"fold": fold, "split": part, "id": id_, "score": _score(row)} for id_, row in rows]


def _score(row: Row) -> float:
    try:
        score = float(row["score"].replace(",", ".") if isinstance(row["score"], str) else row["score"])
    except (TypeError, ValueError):
        score = math.nan
    if not math.isfinite(score):
        raise UsageError(f"The id {row['id']} needs a number as its score, and has {row['score']!r}.")
    return score
