import numpy as np

from harness import ArgumentGraph, Proposition
from harness.kinds.compression.words import word_spans
from harness.parsing import sentences, tagged, tags_of


def parts(graph):
    return [graph.text[span.start : span.end] for span in graph.propositions]


def test_sentences():
    text = ' Dr. Lee paid $2.50, e.g. in cash. "Why?" No one\nknows\n\nEnd '
    assert parts(sentences(text)) == ["Dr. Lee paid $2.50, e.g. in cash.", '"Why?"', "No one\nknows", "End"]


def test_tags_lead_back_to_their_spans():
    graph = ArgumentGraph("", "Well, tax it because it harms. Bye", (Proposition(5, 12), Proposition(12, 30)))
    offsets = np.array([(0, 0), *word_spans(graph.text), (0, 0)])
    assert parts(tagged(graph.text, offsets, np.eye(3)[tags_of(graph, offsets)])) == [
        "tax it",
        "because it harms.",
    ]


def test_no_word_is_split():
    assert parts(tagged("unfair tax", np.array([(0, 2), (2, 6), (7, 10)]), np.eye(3)[[1, 1, 1]])) == [
        "unfair",
        "tax",
    ]
