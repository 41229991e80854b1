import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from harness.parsing import Words

ORDERED_SPANS = st.lists(st.integers(0, 30), unique=True).map(
    lambda edges: np.array(sorted(edges)[: len(edges) // 2 * 2], dtype=int).reshape(-1, 2)
)


@given(words=ORDERED_SPANS, tokens=ORDERED_SPANS, repeats=st.integers(1, 2))
def test_a_words_pieces_are_the_tokens_that_overlap_it(words, tokens, repeats):
    # A character of several bytes may take several tokens, and special tokens have no characters.
    offsets = np.vstack([[0, 0], tokens.repeat(repeats, axis=0), [0, 0]])
    for (start, end), pieces in zip(words, Words("", words).pieces(offsets), strict=True):
        assert list(range(*pieces)) == [n for n, (a, b) in enumerate(offsets) if a < end and start < b]


def test_an_unknown_word_may_have_a_known_shape():
    words = Words("In 1984", np.array([[0, 2], [3, 7]]))
    found = words.indices({"words": {"in": 1}, "shapes": {"Xin": 1, "x00": 2}})
    assert {kind: ids.tolist() for kind, ids in found.items()} == {"words": [1, 0], "shapes": [1, 2]}
