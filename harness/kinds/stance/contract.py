"""How a stance classifier is tried."""

from harness.api.examples import hold_out, trial_texts
from harness.api.kinds import Contract
from harness.kinds.stance.protocols import CON, PRO, LabelledStance
from harness.kinds.stance.wrapper import ClassifierWrapper


def trial_examples() -> list[LabelledStance]:
    return [
        LabelledStance(text, f"We should keep {text.split()[1]}", PRO if "helps" in text else CON)
        for text in trial_texts()
    ]


CONTRACT = Contract(
    call=lambda classifier, pairs: list(ClassifierWrapper(classifier).classify(pairs)),
    items=lambda texts: [(text, "Taxes should rise.") for text in texts],
    examples=lambda: hold_out(trial_examples()),
    fits=True,
)
