import json
import random
from itertools import permutations
from pathlib import Path
from statistics import fmean

import pytest
from sklearn.metrics import f1_score

import harness
from harness import UsageError
from harness.kinds.structure.corpora.microtexts import read_microtexts

# Model-written. The third undercuts the second's rebuttal, and the fourth adds to that.
UNITS = ["Shops should pay.", "But money is short.", "Yet people often pay,", "and children do."]
EDGES = [("c1", "a2", "a1", "reb"), ("c2", "a3", "c1", "und"), ("c3", "a4", "c2", "add")]


@pytest.fixture
def data():
    (folder := Path("data/microtexts")).mkdir(parents=True)
    for number in range(18):
        count = 2 + number % 3
        edges = [*((f"s{n}", f"e{n}", f"a{n}", "seg") for n in range(1, count + 1)), *EDGES[: count - 1]]
        parts = [f'<edu id="e{n}">{text}</edu>' for n, text in enumerate(UNITS[:count], 1)]
        parts += ['<edge id="{}" src="{}" trg="{}" type="{}"/>'.format(*edge) for edge in edges]
        (folder / f"micro_{number:02}.xml").write_text(f"<arggraph>{''.join(parts)}</arggraph>")
    folds = [[f"micro_{number:02}" for number in range(first, first + 9)] for first in (0, 9)]
    (folder / "folds.json").write_text(json.dumps(folds))
    return folder.parent


def test_an_edge_to_an_edge_goes_to_its_source_and_roles_flip_at_attacks(data):
    graph = read_microtexts(data / "microtexts")[0][2]
    assert [(x.source, x.target, x.type) for x in graph.links] == [
        (1, 0, "attack"),
        (2, 1, "attack"),
        (3, 2, "support"),
    ]
    assert [span.type for span in graph.propositions] == ["claim", "opponent", "proponent", "proponent"]
    assert [graph.text[span.start : span.end] for span in graph.propositions] == UNITS


@pytest.mark.parametrize(
    ("old", "new"), [('trg="a1" type="reb"', 'trg="a3" type="reb"'), ("</arggraph>", "")]
)
def test_a_damaged_text_is_named(data, old, new):
    path = data / "microtexts" / "micro_02.xml"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UsageError, match=r"micro_02\.xml is damaged"):
        read_microtexts(data / "microtexts")


def levels(count, parents):
    def role(index):
        return index in parents and role(parents[index][0]) != (parents[index][1] == "attack")

    return {
        "central_claim_f1": [index not in parents for index in range(count)],
        "role_f1": [role(index) for index in range(count)],
        "function_f1": [parents.get(index, (0, "root"))[1] for index in range(count)],
        "attachment_f1": [parents.get(a, [None])[0] == b for a, b in permutations(range(count), 2)],
    }


def test_the_metrics_agree_with_scikit_learn(data):
    generator, rows, by_fold = random.Random(0), [], []
    for fold in read_microtexts(data / "microtexts"):
        both = []
        for graph in fold:
            order = generator.sample(range(count := len(graph.propositions)), count)
            parents = {
                own: (generator.choice(order[:place]), generator.choice(["support", "attack"]))
                for place, own in enumerate(order)
                if place
            }
            links = [{"source": a, "target": b, "type": label} for a, (b, label) in parents.items()]
            spans = [{"start": span.start, "end": span.end} for span in graph.propositions]
            rows.append({"id": graph.id, "propositions": spans, "links": links})
            both.append(
                (levels(count, {x.source: (x.target, x.type) for x in graph.links}), levels(count, parents))
            )
        pooled = {
            name: [[v for pair in both for v in pair[side][name]] for side in (0, 1)] for name in both[0][0]
        }
        by_fold.append({name: 100 * f1_score(*sides, average="macro") for name, sides in pooled.items()})
    Path("answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (board,) = harness.run(predictions="answers.jsonl", name="x", task="microtexts", data=data).tasks.values()
    expected = {name: fmean(fold[name] for fold in by_fold) for name in by_fold[0]}
    assert board.entries[0].metrics == pytest.approx(expected | {"mean_f1": fmean(expected.values())})
    low, high = board.entries[0].intervals["mean_f1"]
    assert low < board.entries[0].metrics["mean_f1"] < high


def test_our_parser_learns_the_trees_and_their_attacks(data, tiny_bert):
    settings = {"plba_fast": {"encoder_model": tiny_bert, "epochs": 25, "folds": 2, "batch": 2}}
    (board,) = harness.run("plba_fast", task="microtexts", data=data, settings=settings).tasks.values()
    assert board.entries[0].metrics["mean_f1"] == 100
    assert 'class="graph"' in harness.report(data=data).read_text()


def test_the_real_corpus(real_data):
    graphs = [graph for fold in read_microtexts(real_data / "microtexts") for graph in fold]
    assert (len(graphs), sum(link.type == "attack" for graph in graphs for link in graph.links)) == (112, 171)
    for graph in graphs:
        marked = (real_data / "microtexts" / f"{graph.id}.xml").read_text().count('type="opp"')
        assert sum(span.type == "opponent" for span in graph.propositions) == marked
