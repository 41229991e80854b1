import json
from collections import Counter

import pytest

from harness import Link, Proposition, UsageError
from harness.kinds.structure.corpora.cdcp import read_cdcp, read_comments


def comment(folder, text=b"aabbccddee", **changes):
    annotation = {
        "prop_labels": ["fact", "value", "policy", "fact", "reference"],
        "prop_offsets": [[start, start + 2] for start in range(0, 10, 2)],
        "reasons": [],
        "evidences": None,
    }
    (folder / "7.txt").write_bytes(text)
    (folder / "7.ann.json").write_text(json.dumps(annotation | changes))
    return read_comments(folder)[0]


def test_a_source_of_several_propositions_is_merged_and_links_are_closed(tmp_path):
    graph = comment(tmp_path, reasons=[[[0, 1], 2], [[3, 3], 2]], evidences=[[[4, 4], 3]]).merged()
    assert graph.propositions[:2] == (Proposition(0, 4, "value"), Proposition(4, 6, "policy"))
    assert graph.links == (
        Link(0, 1, "reason"),
        Link(2, 1, "reason"),
        Link(3, 1, "reason"),
        Link(3, 2, "evidence"),
    )


@pytest.mark.parametrize("other", [[[1, 1], 4], [[4, 4], 0]])
def test_a_source_that_another_link_reaches_into_is_dropped(tmp_path, other):
    found = comment(tmp_path, reasons=[[[0, 1], 2], other])
    assert len(found.merged().propositions) == 5
    assert found.merged().links == (Link(other[0][0], other[1], "reason"),)
    assert {Link(0, 2, "reason"), Link(1, 2, "reason")} < set(found.unmerged().links)


def test_offsets_count_line_ends_and_no_byte_order_mark(tmp_path):
    assert comment(tmp_path, "é\r\nbccddee".encode("utf-8-sig")).text[8:10] == "ee"


@pytest.mark.parametrize(
    "damage",
    [
        {"prop_offsets": [[0, 2], [2, 4], [4, 6], [6, 8], [8, 11]]},
        {"prop_offsets": [[0, 2], [1, 4], [4, 6], [6, 8], [8, 10]]},
        {"prop_offsets": [[0, 2]]},
        {"prop_labels": ["fact", "value", "policy", "fact", "rumour"]},
        {"reasons": [[[0, 0], 5]]},
        {"reasons": [[[-1, 0], 2]]},
        {"evidences": [[[1, 1], 1]]},
    ],
)
def test_damage_names_the_file(tmp_path, damage):
    with pytest.raises(UsageError, match=r"7\.ann\.json is damaged"):
        comment(tmp_path, **damage)


@pytest.mark.parametrize(
    ("part", "counts"),
    [
        ("train", (581, 3906, 3806, 14, 955, 1042, 39, 33900)),
        ("test", (150, 1026, 973, 8, 244, 265, 7, 9484)),
    ],
)
def test_the_real_corpus_has_the_published_counts(real_data, part, counts):
    comments = read_comments(real_data / "cdcp" / part)
    graphs = [comment.merged() for comment in comments]
    kept = sum(len(comment.mergeable_supports()) for comment in comments)
    links = Counter(link.type for graph in graphs for link in graph.links)
    assert counts == (
        len(comments),
        sum(len(comment.propositions) for comment in comments),
        sum(len(graph.propositions) for graph in graphs),
        sum(len(comment.supports) for comment in comments) - kept,
        kept,
        links["reason"],
        links["evidence"],
        sum(len(graph.propositions) * (len(graph.propositions) - 1) for graph in graphs),
    )


def test_the_real_splits_and_test_types(real_data):
    corpus = read_cdcp(real_data / "cdcp")
    assert (len(corpus.train), len(corpus.dev)) == (513, 68)
    types = Counter(span.type for graph in corpus.test for span in graph.propositions)
    assert types == {"value": 491, "testimony": 204, "policy": 153, "fact": 124, "reference": 1}
