import json
from collections import Counter
from pathlib import Path

import pytest

import harness

TEXTS = ["Ban <b>cars</b> & vans. 1 < 2 <script>alert(1)</script> holds. But I drive.", "n/a", "One."]


@pytest.fixture
def parsed(plugin_file):
    file = plugin_file(
        """
        from dataclasses import replace
        from typing import ClassVar

        class Chain(harness.System):
            kind: ClassVar[str] = "structure"

            def build(self, context):
                return self

            def predict(self, graphs):
                links = [harness.Link(1, 0, "reason", 0.55), harness.Link(2, 0, "attack")]
                return [
                    replace(
                        graph,
                        propositions=tuple(replace(p, type=str(p.start)) for p in graph.propositions),
                        links=tuple(links[: len(graph.propositions) - 1]),
                    )
                    for graph in graphs
                ]

        @harness.hookimpl
        def register_systems(register):
            register("chain", Chain())
        """
    )
    return harness.parse(TEXTS, system=file)


def test_xaif_joins_statements_through_scheme_nodes_and_anchors_each_in_a_locution(parsed):
    parsed.save("map.xaif")
    whole = json.loads(Path("map.xaif").read_text())
    aif, nodes = whole["AIF"], {node["nodeID"]: node for node in whole["AIF"]["nodes"]}
    assert set(whole) == {"AIF", "dialog", "ova", "text"}
    assert len({edge["edgeID"] for edge in aif["edges"]}) == len(aif["edges"])
    into, out_of = (
        {e[a]: nodes[e[b]] for e in aif["edges"]} for a, b in (("toID", "fromID"), ("fromID", "toID"))
    )
    schemes = [(into[id_], node, out_of[id_]) for id_, node in nodes.items() if node["type"] not in "IL"]
    shapes = Counter(tuple(node["type"] for node in scheme) for scheme in schemes)
    assert shapes == {("L", "YA", "I"): 4, ("I", "RA", "I"): 1, ("I", "CA", "I"): 1}
    assert 2 * len(schemes) == len(aif["edges"])
    assert [(a["text"], b["text"][:3]) for a, node, b in schemes if node["type"] == "CA"] == [
        ("But I drive.", "Ban")
    ]
    assert {nodes[each["nodeID"]]["type"] for each in aif["locutions"]} == {"L"}
    assert {each["personID"] for each in aif["locutions"]} < {p["participantID"] for p in aif["participants"]}
    assert "<script>" not in whole["text"]["txt"]


def test_the_page_keeps_text_as_text_and_draws_each_link_between_its_ends(parsed, browser):
    parsed.save("page.html")
    page = browser.new_page(offline=True, viewport={"width": 360, "height": 700})
    page.goto(Path("page.html").resolve().as_uri())
    assert page.locator(".proposition > bdi").all_inner_texts() == [
        p["text"] for row in parsed for p in row["propositions"] or ()
    ]
    assert (page.locator("script").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 360)
    assert "reason → 1, 55%" in page.inner_text("#row-1")
    assert "not parsed" in page.inner_text("#row-2")
    boxes = [each.bounding_box() for each in page.locator("#row-1 .proposition").all()]
    for selector, source in ((".link:not(.attack)", boxes[1]), (".link.attack", boxes[2])):
        link = page.locator(selector).bounding_box()
        assert 0 < link["y"] - boxes[0]["y"] < boxes[0]["height"]
        assert 0 < link["y"] + link["height"] - source["y"] < source["height"]
    assert page.locator(".link.unsure").count() == page.locator(".link.unsure:not(.attack)").count() == 1
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "row-1-2"
