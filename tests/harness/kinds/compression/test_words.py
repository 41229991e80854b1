import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import align


@pytest.mark.parametrize(
    ("sentence", "compression", "marked"),
    [
        ("The dog and the cat ran.", "the cat ran", "... ... ... the cat ran."),
        ("x a b y z a b", "y a b", ". . . y . a b"),
        ("He said WIND kills birds", "Wind kills.", ".. .... WIND kills ....."),
        ("Some say taxes help", "Experts claim taxes really help", ".... ... taxes help"),
        ("The U.S. reads e-mail", "US email", "... U.S. ..... e-mail"),
        ("They read email, sadly", "e-mail", ".... .... email. ....."),
        ("We don\u2019t agree", "don't", ".. don\u2019t ....."),
        ("No, no, never, no", ", , never", "... ... never. .."),
        ("Some words", "", ".... ....."),
        ("", "words", ""),
    ],
)
def test_a_compression_is_aligned_by_position(sentence, compression, marked):
    kept = {index for start, end in align(sentence, compression) for index in range(start, end)}
    shown = "".join(c if index in kept or c == " " else "." for index, c in enumerate(sentence))
    assert shown.replace(",", ".") == marked


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans()), max_size=12))
def test_every_word_of_a_pure_deletion_is_found(words):
    sentence, wanted = " ".join(word for word, _ in words), [word for word, keep in words if keep]
    assert [sentence[start:end] for start, end in align(sentence, " ".join(wanted))] == wanted
