import numpy as np
import pytest

from harness import HarnessError, Tokens, kept_spans, kept_text


def test_a_token_is_kept_if_any_of_its_characters_is_and_special_tokens_never_are():
    tokens = Tokens(np.zeros((5, 1)), np.array([[0, 0], [0, 4], [5, 9], [9, 12], [0, 0]]))
    assert tokens.kept([(0, 1), (4, 5), (11, 12)]).tolist() == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("spans", "text"),
    [([], "a big dog"), ([(1, 2)], "a big dog"), ([(6, 9), (0, 1)], "a dog"), ([(0, 4), (2, 5)], "a big")],
)
def test_kept_text(spans, text):
    assert kept_text("a big dog", spans) == text


def test_a_span_outside_the_text_is_refused():
    with pytest.raises(HarnessError, match="outside"):
        kept_spans("short", [(2, 9)])
