import re

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.api.spans import character_mask, kept_spans, kept_text
from harness.kinds.compression.negations import with_negations
from harness.kinds.compression.words import word_spans


def mended(marked):
    """The compressor dropped what is in brackets."""
    text, spans = "", []
    for index, part in enumerate(re.split(r"[\[\]]", marked)):
        spans += [] if index % 2 else [(len(text), len(text + part))]
        text += part
    return kept_text(text, with_negations(text, spans))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("We should [not] build it [this year]", "We should not build it"),
        ("I can['t] pay", "I can't pay"),
        ("I [don\u2019]t agree", "I don\u2019t agree"),
        ("Buses [DONT] run", "Buses DONT run"),
        ("[There is no evidence that] masks work", "no evidence that masks work"),
        ("[I don't think, given the cost, that] we need it", "don't think, given the cost, that we need it"),
        ("[No roads, bridges or] tunnels are needed", "No roads, bridges or tunnels are needed"),
        ("[Neither] buses [nor] trains run", "Neither buses nor trains run"),
        ("The plan helps [nobody, as I said]", "The plan helps nobody"),
        ("Pupils should pay [under no circumstances]", "Pupils should pay under no circumstances"),
        ("Not [surprisingly,] rents rose", "Not surprisingly, rents rose"),
        ("We want parks, not [roads]", "We want parks, not roads"),
        ("I am not [against] trams", "I am not against trams"),
        ("It is [nothing but] trouble", "It is nothing but trouble"),
        ("It is [not cheap but very] safe", "It is not cheap but safe"),
        ("It is [anything but] safe and [far from] cheap", "It is anything but safe and far from cheap"),
        ("They [failed to] fix it", "They failed to fix it"),
        ("[Non-]smokers want car[-free] streets", "Non-smokers want car-free streets"),
        ("[Never did Dr. Lee or 2.5% of] us agree", "Never did Dr. Lee or 2.5% of us agree"),
    ],
)
def test_a_negation_stays_with_what_it_negates(marked, expected):
    assert mended(marked) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "[It is not cheap.] Build it",
        "[It is not cheap, but] we need it",
        "[Although it is not cheap,] we need it",
        "Build it [because we have no pool]",
        "Drivers [who do not pay,] should walk",
        "Uniforms are dear [and some cannot pay]",
        "They left [without a word]",
        "Tie [a knot and note] the notice",
    ],
)
def test_a_negation_goes_with_what_it_negates(marked):
    assert mended(marked).split() == re.sub(r"\[.*?\]", "", marked).split()


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(["not", "can't", "no", "pay", "it", "if", "but", ",", "."]), min_size=1),
    st.data(),
)
def test_nothing_kept_is_lost_and_no_word_stays_without_the_negation_before_it(words, data):
    text = " ".join(words)
    spans = data.draw(st.lists(st.sampled_from(word_spans(text))))
    before = character_mask(kept_spans(text, spans), len(text))
    after = character_mask(with_negations(text, spans), len(text))
    assert after[before].all()
    for negated in re.finditer(r"(?:not|can't|no) (pay|it)", text):
        assert after[slice(*negated.span())].all() or not after[negated.start(1)]


def test_the_function_and_the_route_keep_a_negation_that_the_system_drops(bundles, server):
    text, tagger = "people never money", bundles / "tagger"
    assert kept_text(text, *harness.load(tagger).compress([text])) == "people money"
    assert harness.compress([text], system=tagger)[0]["compression"] == text
    with server(tagger) as (_, address):
        answer = requests.post(f"{address}/compress", json={"texts": [text]}, timeout=30).json()
    assert answer["results"] == [{"compression": text}]
