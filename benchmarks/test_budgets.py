"""`make bench-check`: a pair's median latency, as a ratio to a reference timed in turn with it."""

from functools import partial
from statistics import median

import numpy as np
import pytest

import peers
from harness.commands.bench import Timed
from harness.engine.unseen import unseen_texts

PASSES = 5
BUDGETS = {
    ("bert_mean fp32", "torch"): 1.0,
    ("bert_mean int8", "torch"): 0.7,
    ("reweighted int8", "bert_mean int8"): 1.25,
}


def check(ours, reference, budget):
    ratio = median(ours) / median(reference)
    assert ratio <= budget, f"The latency is {ratio:.2f} of the reference's, and the budget is {budget:.2f}."
    return ratio


def test_the_check_can_fail():
    with pytest.raises(AssertionError, match=r"1\.10 of the reference's"):
        check([11, 11, 1], [10, 10, 99], 1.0)


@pytest.mark.parametrize(("name", "reference"), BUDGETS)
def test_latency_is_within_its_budget(benchmark, note, work, pytestconfig, name, reference):
    def timer(of):
        if of == "torch":
            peer = peers.sentence_transformers(work.models.bert)
            return lambda texts: peers.seconds(partial(peer, texts, size=2))
        return Timed(**work.subject(*of.split()), device="cpu").seconds

    sides, models = (
        (timer(name), timer(reference)),
        [text for text in work.sentences if text.count(" ") > 9][:60],
    )

    def in_turn():
        # Each pass has the same words in another order.
        unseen = [unseen_texts([text]) for text in models]
        passes = []
        for _ in range(PASSES):
            texts = [*map(next, unseen)]
            passes.append(
                [[side(pair) for side in sides] for pair in zip(texts[::2], texts[1::2], strict=False)]
            )
        # Other work on the machine only ever adds time.
        return np.min(passes, axis=0)

    timings = benchmark.pedantic(in_turn)
    if benchmark.enabled:
        budget = BUDGETS[name, reference] * pytestconfig.getoption("budget_factor")
        note(f"latency of {name} over that of {reference}", check(*zip(*timings, strict=True), budget))
