"""A bundle of each runner in each released format. Never export these again: add new ones."""

import pytest

import harness

PAIRS = [("people often money", "shops school", "money"), ("children", "simply children already")]


@pytest.mark.parametrize(
    ("runner", "scores", "similar"),
    [
        ("embedder", [0.908, 0.910], False),
        ("matcher", [0.401, 0.815], False),
        ("cross_encoder", [0.368, 0.374], True),
    ],
)
def test_a_version_1_scorer_still_scores(bundles, runner, scores, similar):
    bundle = harness.load(bundles / runner, device="cpu")
    assert bundle.score(PAIRS) == pytest.approx(scores, abs=2e-3)
    assert bundle.similar(PAIRS).tolist() == [similar] * 2


@pytest.mark.parametrize("runner", ["tagger", "rewriter"])
def test_a_version_1_compressor_still_compresses(bundles, runner):
    text = "people often already money simply shops school"
    assert (
        harness.kept_text(text, *harness.load(bundles / runner).compress([text]))
        == "people money shops school"
    )


def test_a_version_1_parser_still_parses(bundles):
    parser = harness.load(bundles / "parser")
    graph, empty = parser.parse(["I was with children. shops should pay. because people suffer.", ""])
    assert [each.type for each in graph.propositions] == ["testimony", "policy", "value"]
    assert graph.links == (harness.Link(2, 1, "reason"),)
    assert parser.predict([graph, empty]) == [graph, empty]
