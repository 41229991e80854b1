"""A fold's scores, as they are saved and as they come from elsewhere."""

import math
from collections.abc import Sequence

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.tables.predictions import by_id, number


def saved_scores(rows: Sequence[Row], fold: int, part: str, ids: Sequence[int]) -> dict[int, float]:
    chosen = [row for row in rows if (row.get("fold"), row.get("split")) == (fold, part)]
    scores = {
        row["id"]: row["score"]
        for row in chosen
        if isinstance(row.get("id"), int) and isinstance(row.get("score"), int | float)
    }
    if len(chosen) != len(ids) or not all(math.isfinite(scores.get(id_, math.nan)) for id_ in ids):
        raise UsageError(
            f"Fold {fold} needs one finite score for each of its {len(ids)} {part} pairs. "
            "If the corpus's rows have moved since, run the system again."
        )
    return scores


def score_rows(given: Sequence[Row], fold: int, part: str, ids: Sequence[int]) -> list[Row]:
    """A row without a fold holds for all folds."""
    own = [
        {"id": row.get("id"), "score": row.get("score")}
        for row in given
        if row.get("fold") in (None, "", fold, str(fold))
    ]
    rows = zip(ids, by_id(own, ids), strict=True)
    return [{"fold": fold, "split": part, "id": id_, "score": number(row, "score")} for id_, row in rows]
