"""How a matcher is tried."""

from harness.api.examples import hold_out, trial_texts
from harness.api.kinds import Contract
from harness.kinds.keypoints.protocols import LabelledMatch, Statement
from harness.kinds.keypoints.wrapper import MatcherWrapper
from harness.kinds.stance.protocols import CON, PRO, LabelledStance

# Model-written.
_TOPIC = "The town should spend more"
_POINTS = {"It helps small shops": PRO, "It hurts small shops": CON, "Families with children lose out": CON}


def _examples() -> tuple[list[LabelledMatch], list[LabelledMatch]]:
    examples = []
    for text in trial_texts():
        argument = LabelledStance(text, _TOPIC, PRO if "helps" in text else CON)
        for point, stance in _POINTS.items():
            if stance == argument.stance:
                matches = ("shops" in text) == ("shops" in point)
                examples.append(LabelledMatch(argument, LabelledStance(point, _TOPIC, stance), matches))
    return hold_out(examples)


CONTRACT = Contract(
    call=lambda matcher, comments: list(
        MatcherWrapper(matcher).match(comments, [*map(Statement, _POINTS)], _TOPIC)
    ),
    items=lambda texts: [*map(Statement, texts)],
    examples=_examples,
    fits=True,
)
