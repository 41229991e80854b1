import pytest

from harness.kinds.similarity.shared_text import without_shared

OWN = ["Plant trees.", "SAVE THE POOL!", "We need night buses.", "Fix Elm Road now.", "公交车太慢了。"]
LETTER = (
    "I write as a member of Friends of the Hill, who want the council to hear local people before it votes. "
    "Please put this note on file, and tell me when the plan comes out."
)


@pytest.mark.parametrize(
    "template",
    [f"{{}} {LETTER}", f"{LETTER} {{}}", "{} Sent from my phone", f"Dear members of council. {{}} {LETTER}"],
)
def test_only_a_writers_own_words_are_left(template, caplog):
    assert without_shared([*map(template.format, OWN), "No."]) == [*OWN, "No."]
    assert "In 5: " in caplog.text


def test_a_footer_needs_no_full_stop_before_it_and_few_senders(sentences):
    own = ["plant trees", "save the pool", "we need night buses"]
    assert without_shared([*(f"{text} {LETTER}" for text in own), *sentences]) == [*own, *sentences]


def test_a_form_letter_with_a_signature_or_a_changed_word_stays_whole(caplog):
    signed = [f"{LETTER} {name}" for name in ("Ann Lee", "J. Roe, Bath BA1 2QT", "Kim Wu kim@example.org")]
    changed = [LETTER.replace("who want", "who really want"), LETTER.replace("tell me", "do inform me")]
    assert without_shared([*signed, *changed, LETTER]) == [*signed, *changed, LETTER]
    assert "I write as a member" in caplog.text


def test_a_sentence_that_a_few_of_many_write_alike_stays(caplog):
    alike = [f"{what} should be checked in the villages as often as they are in town." for what in OWN[:3]]
    texts = [*alike, *(f"Comment number {number}" for number in range(400))]
    assert (without_shared(texts), without_shared([]), caplog.text) == (texts, [], "")
