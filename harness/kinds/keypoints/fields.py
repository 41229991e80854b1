"""What the command and the route say of each comment."""

from harness.api.examples import Row
from harness.engine.wrapper import UNREADABLE, WARNING
from harness.kinds.keypoints.analysis import REASONS, Response
from harness.kinds.keypoints.passages import passages
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.texts.screening import SetAside

_WARNINGS = {
    REASONS[SetAside.PLACEHOLDER]: SetAside.PLACEHOLDER.value,
    REASONS[
        SetAside.UNREADABLE
    ]: f"{UNREADABLE} It is set apart. For other languages, use match_multilingual.",
}
_UNANSWERED = "The model gave no usable reply for some of the text, so a point may be missing."


def fields_of(response: Response, matcher: MatcherWrapper) -> Row:
    points = [{"id": m.point.id, "text": m.point.text, "score": round(m.score, 6)} for m in response.matches]
    warning = _WARNINGS.get(response.set_aside or "")
    if (
        matcher.may_not_answer
        and not response.set_aside
        and matcher.is_unanswered(*passages(response.row.text))
    ):
        warning = _UNANSWERED
    return {"stance": response.stance, "points": points, WARNING: warning}
