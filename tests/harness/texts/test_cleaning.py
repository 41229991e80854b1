import html
import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import CleanedText, clean_text

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

WORDS = [
    "Keep",
    "pool.",
    "isn\u2019t",
    '"late"',
    "R&D",
    "3<4",
    "café",
    "한글",
    "バスが",
    "well-known",
    "👩\u200d🚒",
]
GAPS = [
    " ",
    "  ",
    "\t",
    "\n",
    "\r\n",
    "\n\n",
    "\xa0",
    "\u202f",
    "\u3000",
    "&nbsp;",
    "<br/>",
    "</p>\n<P dir=ltr>",
]
SPELLINGS = [
    str,
    html.escape,
    lambda word: html.escape(html.escape(word)),
    lambda word: unicodedata.normalize("NFD", word),
    lambda word: "".join(f"&#{ord(character)};" for character in unicodedata.normalize("NFD", word)),
    "\xad".join,
    lambda word: f"{word[0]}<span style=\"font-family: 'A>B'\"></span><!-- x -->{word[1:]}",
]
ENDS = st.sampled_from(["", " ", "\ufeff", "<div>", "\n<style>p { color: red }</style>"])
SAVED_WORDS = st.lists(st.tuples(*map(st.sampled_from, (WORDS, SPELLINGS, GAPS))), min_size=1, max_size=8)
CHARACTERS = '<>&;#-= \n"/be\u0301\u0323\u1100\u1161\ufb01\xb4\u200b\ud83d'
FRAGMENTS = [*CHARACTERS, "br", "amp", "lt", "nbsp", "<b>", "<!--", "-->"]
ANY_TEXT = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)
COMBINING = "ae\u0301\u0323\u0302é\u1100\u1161\u11a8\uff76\uff9e\ufb01\u2026\u0e33\u0e48\u0bc6\u0bbe"


@seeded
@given(SAVED_WORDS, ENDS, ENDS)
def test_however_words_are_saved_they_come_back_with_their_places(words, before, after):
    saved, places = before, []
    for word, spell, gap in words:
        places.append((len(saved), len(saved) + len(spell(word))))
        saved += spell(word) + gap
    cleaned = CleanedText(saved + after)
    assert cleaned.text == clean_text(saved + after) == " ".join(word for word, _, _ in words)
    start = 0
    for (word, _, _), place in zip(words, places, strict=True):
        assert cleaned.to_given(start, start + len(word)) == place
        assert cleaned.to_clean(*place) == (start, start + len(word))
        start += len(word) + 1


@seeded
@given(ANY_TEXT)
def test_a_clean_text_stays_as_it_is(text):
    clean = clean_text(text)
    assert clean == CleanedText(text).text == clean_text(clean) == " ".join(clean.split())
    assert unicodedata.is_normalized("NFC", clean.encode().decode())


@seeded
@given(ANY_TEXT, st.data())
def test_a_span_leads_into_the_given_text_and_back_to_itself_at_least(text, data):
    cleaned = CleanedText(text)
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(cleaned.text))] * 2)))
    first, last = cleaned.to_given(start, end)
    assert 0 <= first <= last <= len(text)
    assert (first == last) == (start == end)
    if start < end:
        back = cleaned.to_clean(first, last)
        assert back[0] <= start < end <= back[1]


@seeded
@given(st.text(st.sampled_from(COMBINING)))
def test_letter_by_letter_gives_pythons_normal_form(text):
    assert clean_text(text) == unicodedata.normalize("NFKC", text)


def test_wrapping_changes_nothing():
    text = "The well-known pre- and post-war flats - all 12 - need up-to-date heating."
    assert {clean_text(textwrap.fill(text, width)) for width in range(9, 40)} == {text}


@pytest.mark.parametrize(
    "text",
    [
        "If a<b and c>d, then x < 3 and y > 2.",
        "Write to Ann <a@example.org> or see <https://example.org/?a=1&copy=2>.",
        "Dear <name>, what a plan </sarcasm> <3",
        "AT&T; R&D; fish &chips;",
        "10² m³ of CO₂ is ½ of it, and I don\xb4t agree.",
        "\u0645\u06cc\u200c\u0631\u0648\u0645",
    ],
)
def test_what_only_looks_like_markup_or_an_odd_form_stays(text):
    assert clean_text(text) == text


def test_a_page_from_a_word_processor():
    page = (
        '<!DOCTYPE html><html><head><title>Letter</title><meta charset="utf-8"></head><body>'
        "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]--><p class=MsoNormal>Fix"
        '<o:p></o:p></p><ul><li>the <a href="/a?b=1&amp;c=2">ro</a>ads</li><li>for &#163;5&#x21;</li></ul>'
        "<script>if (a<b) go()</script>&lt;br&gt;</body></html>"
    )
    assert clean_text(page) == "Fix the roads for £5!"


@pytest.mark.parametrize("piece", ["<!--", "<style>", "<a ", '<a x="', "&amp;", " ", "\u0301\u0323", "a-\t"])
def test_the_longest_text_of_unclosed_pieces_is_cleaned(piece):
    assert clean_text("A" + piece * (100_000 // len(piece)) + "!").endswith("!")
