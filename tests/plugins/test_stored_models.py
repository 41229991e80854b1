"""Folders from `harness train` in each released format. Never train these again: add new ones."""

import pytest

import harness
from harness import ArgumentGraph, Proposition


@pytest.fixture(autouse=True)
def beside_their_encoder(own_folder, fixtures, monkeypatch):
    monkeypatch.chdir(fixtures / "trained-v1")


def test_a_version_1_tagger_still_compresses():
    text = "people often already money simply shops school"
    (kept,) = harness.build("./tagger").compress([text])
    assert harness.kept_text(text, kept) == "people money shops school"


@pytest.mark.parametrize("folder", ["./plba_fast", "./svm_strict"])
def test_a_version_1_parser_still_parses(folder):
    text = "I was with children. shops should pay. because people suffer."
    spans = (Proposition(0, 20), Proposition(20, 38), Proposition(38, len(text)))
    (graph,) = harness.build(folder).predict([ArgumentGraph("new", text, spans)])
    assert [each.type for each in graph.propositions] == ["testimony", "policy", "value"]
    assert [(link.source, link.target) for link in graph.links] == [(2, 1)]
