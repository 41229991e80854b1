import csv
import json
from collections import Counter
from pathlib import Path

import pytest
from scipy.stats import spearmanr

import harness
from harness.kinds.similarity.corpora.folds import folds_of, group_names
from harness.kinds.similarity.corpora.ukp import read_sample
from harness.kinds.structure.brat import read_document

EXAMPLES = read_sample().examples


def write_pairs(label, topic=True):
    rows = [[each.pair.first, each.pair.second, label(each), each.pair.topic] for each in EXAMPLES]
    with Path("reviews.csv").open("w", newline="") as file:
        table = [["Text A", "Text B", "Label", "Topic"], ["", "left out", "1", "x"], *rows]
        csv.writer(file).writerows(row[: 3 + topic] for row in table)


def saved(entry):
    return [json.loads(line) for line in Path("results", entry.predictions).read_text().splitlines()]


@pytest.mark.parametrize("topic", [True, False])
def test_binary_pairs_are_each_tested_once(overlap, cli, topic):
    write_pairs(lambda each: "yes" if each.similar else "No", topic)
    board = harness.run([overlap, "random"], task="pairs", data="reviews.csv").tasks["pairs:reviews"]
    entry = next(each for each in board.entries if each.system == "overlap")
    assert sorted(row["id"] for row in saved(entry) if row["split"] == "test") == [
        *range(1, len(EXAMPLES) + 1)
    ]
    assert entry.command.endswith("--task pairs --data reviews.csv")
    again = harness.rescore(f"results/{entry.predictions}", task="pairs:reviews", data="reviews.csv")
    assert again[0].metrics["f_mean"] == entry.metrics["f_mean"]
    assert cli("compare", "overlap", "random", "--data", "reviews.csv").exit_code == 0


def test_graded_pairs_are_ranked_by_correlation(overlap):
    write_pairs(lambda each: each.grade + 1)
    board = harness.run(overlap, task="pairs", data="reviews.csv").tasks["pairs:reviews"]
    folds = [
        [(r["score"], EXAMPLES[r["id"] - 1].grade) for r in saved(*board.entries) if r["fold"] == n]
        for n in range(4)
    ]
    expected = sum(25 * spearmanr(fold).statistic for fold in folds)
    assert board.entries[0].metrics[board.primary_metric] == pytest.approx(expected)


@pytest.mark.parametrize("topics", [1, 3, 4, 9, 40, 200])
def test_no_fold_trains_on_a_topic_or_text_that_it_tests(topics):
    pairs = [harness.Pair(f"{n // 2} {n % topics}", f"b{n}", str(n % topics)) for n in range(400)]
    groups = group_names([harness.LabelledPair(pair, True, 1) for pair in pairs])
    for fold in folds_of(groups):
        parts = [
            {
                p.topic if topics > 1 else p.first
                for p, group in zip(pairs, groups, strict=True)
                if group in part
            }
            for part in (fold.train, fold.dev, fold.test)
        ]
        assert all(parts)
        assert len(set().union(*parts)) == sum(map(len, parts))


@pytest.mark.parametrize("sizes", [[20, 20, 20, 20, 1, 1, 1], [30, 30, 1], [4] * 9, [30, 30, 30, 2]])
def test_no_stray_topic_counts_as_much_as_a_full_one(sizes):
    pairs = [
        harness.Pair(f"{t} {n}", f"{n} {t}.", str(t)) for t, size in enumerate(sizes) for n in range(size)
    ]
    groups = Counter(group_names([harness.LabelledPair(pair, True, 1) for pair in pairs]))
    assert len(groups) >= 3
    assert min(groups.values()) >= 5


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("gold,score,similar", "1,0.5,true"),
        ("input_similar,score,similar", "1,0.5,true"),
        ("nr,kind", "{},x"),
    ],
)
def test_labels_are_never_a_guess_among_several_or_a_row_count(header, row):
    lines = [f"text_1,text_2,{header}", *(f"a {n},b {n},{row.format(n)}" for n in range(9))]
    Path("a.csv").write_text("\n".join(lines))
    with pytest.raises(harness.UsageError, match="named 'label'"):
        harness.run("tfidf", task="pairs", data="a.csv")


TEXT = "Title\nBan cars. They pollute. Some need them."
SPANS = [("Claim", 6, 15), ("Premise", 16, 29), ("Premise", 30, 45)]


def write_document(stem, saved=TEXT, shift=0):
    lines = [f"T{n}\t{kind} {a + shift} {b + shift}\t{TEXT[a:b]}" for n, (kind, a, b) in enumerate(SPANS, 1)]
    lines += [
        "A1\tStance T1 For",
        "R1\tsupports Arg1:T2 Arg2:T1\t",
        "R2\tattacks Arg1:T3 Arg2:T1",
        "#1\tNote T1\tx",
    ]
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".txt").write_bytes(saved.encode())
    stem.with_suffix(".ann").write_bytes("\r\n".join(reversed(lines)).encode("utf-8-sig"))
    return stem.with_suffix(".txt"), stem.with_suffix(".ann")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("shift", [0, 1, 2])
def test_brat_offsets_may_count_a_mark_or_carriage_returns(mark, end, shift):
    graph = read_document(*write_document(Path("a"), mark + TEXT.replace("\n", end), shift))
    assert [(p.type, graph.text[p.start : p.end]) for p in graph.propositions] == [
        (k, TEXT[a:b]) for k, a, b in SPANS
    ]
    assert graph.links == (harness.Link(1, 0, "supports"), harness.Link(2, 0, "attacks"))


def test_a_span_that_differs_from_its_quotation_is_refused():
    with pytest.raises(
        harness.UsageError, match=r"line 6 quotes 'They pollute\.', but a\.txt has 'They delight\.'"
    ):
        read_document(*write_document(Path("a"), TEXT.replace("pollute", "delight")))


def test_parsers_learn_a_brat_corpuss_own_labels(fixtures):
    for number in range(14):
        write_document(Path("essays", "train" if number < 12 else "test", str(number)))
    encoder = str(fixtures / "trained-v1" / "encoder")
    settings = {
        "plba_fast": {"encoder_model": encoder, "folds": 1, "batch": 2},
        "svm_strict": {"vectors": encoder, "epochs": 5, "c": 10},
    }
    result = harness.run("plba_fast,svm_strict,previous", task="brat", data="essays", settings=settings)
    metrics = {each.system: each.metrics for each in result.tasks["brat:essays"].entries}
    assert [metrics[name]["link_f1"] for name in ("plba_fast", "svm_strict", "previous")] == [100, 100, 50]
    assert metrics["plba_fast"]["link_f1_attacks"] == metrics["plba_fast"]["type_f1_Claim"] == 100
