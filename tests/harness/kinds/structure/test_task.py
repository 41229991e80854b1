import random
from dataclasses import replace
from itertools import permutations

import pytest
from sklearn.metrics import confusion_matrix, f1_score

import harness
from harness import ArgumentGraph, HarnessError, Link, Proposition
from harness.kinds.structure.corpora.cdcp import TYPES, read_cdcp
from harness.kinds.structure.tasks.given import StructureTask
from harness.kinds.structure.tasks.metrics import score_graphs


def random_graphs(seed):
    generator = random.Random(seed)
    return [
        ArgumentGraph(
            str(size),
            "",
            tuple(Proposition(i, i + 1, generator.choice(TYPES)) for i in range(size)),
            tuple(
                Link(*pair, generator.choice(["reason", "evidence"]))
                for pair in permutations(range(size), 2)
                if generator.random() < 0.3
            ),
        )
        for size in range(12)
    ]


def test_metrics_agree_with_scikit_learn():
    gold, predicted = random_graphs(0), random_graphs(1)
    types = [[span.type for graph in graphs for span in graph.propositions] for graphs in (gold, predicted)]

    def links(wanted):
        return [
            [
                any((link.source, link.target) == pair and wanted(link) for link in graph.links)
                for graph in graphs
                for pair in permutations(range(len(graph.propositions)), 2)
            ]
            for graphs in (gold, predicted)
        ]

    common = [name for name in TYPES if name != "reference"]
    expected = {
        "link_f1": f1_score(*links(lambda link: True)),
        "link_f1_evidence": f1_score(*links(lambda link: link.type == "evidence")),
        "type_f1": f1_score(*types, average="macro"),
        "common_type_f1": f1_score(*types, labels=common, average="macro"),
        "type_f1_fact": f1_score(*types, labels=["fact"], average="macro"),
        "micro_type_f1": f1_score(*types, average="micro"),
        "weighted_type_f1": f1_score(*types, average="weighted"),
    }
    expected["average_f1"] = (expected["link_f1"] + expected["common_type_f1"]) / 2
    scores = score_graphs(predicted, gold, TYPES, ["reference"])
    assert {name: scores.metrics[name] / 100 for name in expected} == pytest.approx(expected)
    confusion = [list(row.values()) for row in scores.details["confusion"].values()]
    assert confusion == confusion_matrix(*types, labels=TYPES).tolist()
    backwards = f1_score(*links(lambda link: link.target == link.source - 1))
    assert scores.details["links_by_distance"]["-1"]["f1"] == pytest.approx(100 * backwards)


class Spy:
    def __init__(self, change=lambda graph: graph):
        self.change = change

    def fit(self, train, dev):
        self.learned = {graph.id for graph in (*train, *dev)}

    def predict(self, graphs):
        self.shown = graphs
        typed = [
            replace(g, propositions=tuple(replace(p, type="fact") for p in g.propositions)) for g in graphs
        ]
        return list(map(self.change, typed))


@pytest.mark.parametrize("split", ["dev", "test"])
def test_what_is_scored_is_never_learned_from_and_comes_without_labels(cdcp_data, split):
    corpus, spy = read_cdcp(cdcp_data / "cdcp"), Spy()
    StructureTask("cdcp", corpus).predict(lambda: spy, split)
    assert spy.shown == [graph.unlabelled() for graph in getattr(corpus, split)]
    assert not spy.learned & {graph.id for graph in (*spy.shown, *corpus.test)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda graph: replace(graph, links=(Link(0, 99),)), "links 0 to 99"),
        (lambda graph: replace(graph, propositions=()), "other spans"),
        (lambda graph: graph.unlabelled(), "has the type None"),
    ],
)
def test_an_impossible_prediction_gets_no_score(cdcp_data, change, message):
    with pytest.raises(HarnessError, match=message):
        StructureTask("cdcp", read_cdcp(cdcp_data / "cdcp")).predict(lambda: Spy(change), "test")


def test_previous_gives_the_known_link_f1(real_data):
    (entry,) = harness.run("previous", data=real_data).tasks["cdcp"].entries
    assert entry.metrics["link_f1"] == pytest.approx(23.9, abs=0.05)
