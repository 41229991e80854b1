import string

import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from harness.texts.readability import Vocabulary

ENGLISH = ["although", "because", "children", "government", "should", "bus"]
FOREIGN = ["aber", "aussi", "cuando", "nicht"]
GERMAN, RUSSIAN, THAI = "Der Bus kommt jeden Morgen zu spät.", "Автобус опаздывает", "รถเมล์มาสาย"


def vocabulary(words):
    """Like BERT's, it can spell Russian, and has no Thai."""
    letters = string.ascii_lowercase + string.digits + RUSSIAN.lower()
    tokens = dict.fromkeys(["[UNK]", *words, *letters, *(f"##{letter}" for letter in letters)])
    tokenizer = Tokenizer(models.WordPiece({token: id_ for id_, token in enumerate(tokens)}))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.enable_padding(length=8)
    return Vocabulary(tokenizer)


@pytest.mark.parametrize(
    ("text", "by_english", "by_multilingual"),
    [
        ("No.", True, True),
        ("15", True, True),
        ("Fix potholes on Elm Road 😡😡😡", True, True),
        ("Café culture is naïve", True, True),
        ("The sign says Автобус, which nobody can read.", True, True),
        ("https://example.org/a/b?x=1", True, True),
        (GERMAN, False, True),
        ("Necesitamos más árboles en la plaza.", False, True),
        ("Más árboles", False, True),
        ("Café culture", True, True),
        (RUSSIAN, False, True),
        (f"The Times: {RUSSIAN}", False, True),
        (THAI, False, False),
        ("👍 🎉!", False, False),
    ],
)
def test_what_a_model_can_read(text, by_english, by_multilingual):
    assert vocabulary(ENGLISH).can_read(text) == by_english
    assert vocabulary(ENGLISH + FOREIGN).can_read(text) == by_multilingual


def test_a_german_model_reads_german():
    assert vocabulary(["aber", "nicht"]).can_read(GERMAN)
