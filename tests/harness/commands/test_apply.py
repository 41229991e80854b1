import csv
import io
import json
import tracemalloc
from pathlib import Path

import pytest

import harness
from harness.kinds.structure.corpora.brat import read_document

COMMENT = "I was with children. shops should pay. because people suffer."


def objects(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_score_keeps_rows_and_columns_and_uses_topics(cli, bundles):
    given = "Topic;score;Text 1;Text 2\nmoney;7;people often;shops\n;8;people often;shops\nmoney;9;;shops\n"
    done = cli(
        "score", "-", "--system", bundles / "matcher", "--format", "jsonl", "--topic", "school", input=given
    )
    bundle, rows = harness.load(bundles / "matcher"), objects(done)
    expected = bundle.score([("people often", "shops", "money"), ("people often", "shops", "school")])
    assert [row["score"] for row in rows] == pytest.approx([*expected, None], abs=1e-6)
    assert [(row["input_score"], row["similar"]) for row in rows] == [("7", False), ("8", False), ("9", None)]
    assert "Empty text in row 4" in done.stderr


def test_a_pair_without_a_topic_has_its_own_threshold():
    tuned_on = {"source": "", "items": 0, "marks": []}
    calibration = harness.Calibration(threshold=0.4, threshold_without_topic=0.6, tuned_on=tuned_on)
    pairs = [harness.Pair("a", "b", "tax"), harness.Pair("a", "b")]
    assert calibration.decide(pairs, [0.5, 0.5]).tolist() == [True, False]


def test_a_system_without_a_threshold_gets_a_rough_one_and_says_so(overlap, caplog):
    rows = harness.score([("tax the rich", "tax the rich"), ("tax the rich", "no cars")], system=overlap)
    assert [(row["score"], row["similar"]) for row in rows] == [(1, True), (0, False)]
    assert "ships no threshold" in caplog.text


@pytest.mark.slow
def test_alpha_is_tuned_where_none_ships(fixtures, monkeypatch, bundles):
    monkeypatch.chdir(fixtures / "trained-v1")
    settings = {"reweighted": {"model": "encoder", "compressor": "./tagger"}}
    pairs = [("people often money", "shops school")]
    (row,) = harness.score(pairs, system="reweighted", settings=settings)
    assert row["score"] == pytest.approx(harness.load(bundles / "embedder").score(pairs)[0], abs=0.02)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(overlap):
    def peak(count):
        Path("a.csv").write_text(
            "a,b\n" + "".join(f"tax {n} now,cut {n} {'x' * 300}\n" for n in range(count))
        )
        tracemalloc.start()
        harness.score("a.csv", system=overlap, threshold=0.5).save("out.csv")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(Path("out.csv").read_text().splitlines()) == count + 1
        return most

    assert peak(20_000) < 1.2 * peak(7000)


def test_a_failure_leaves_the_old_output(cli, plugin_file):
    system = plugin_file(
        """
        class Late(harness.System):
            def build(self, context):
                return self

            def score(self, pairs):
                return [np.nan if pair.first == "1500" else 0.5 for pair in pairs]

        @harness.hookimpl
        def register_systems(register):
            register("late", Late())
        """
    )
    (folder := Path("out")).mkdir()
    (folder / "a.csv").write_text("old")
    given = "a,b\n" + "".join(f"{n},x\n" for n in range(2000))
    done = cli("score", "-", "--system", system, "--threshold", 0, "--output", "out/a.csv", input=given)
    assert (done.exit_code, [path.read_text() for path in folder.iterdir()]) == (1, ["old"])


def test_compress(cli, bundles):
    done = cli("compress", "-", "--system", bundles / "tagger", input="people often already money\n=shops\n")
    assert [*csv.reader(io.StringIO(done.stdout))][:2] == [
        ["text", "compression"],
        ["people often already money", "people money"],
    ]
    assert done.stdout.splitlines()[2].startswith("'=shops,")


def test_groups_come_largest_first_with_their_centres(cli, overlap):
    texts = [
        "no cars",
        "tax the rich now",
        "",
        "tax the rich",
        "no cars here",
        "tax the very rich",
        "\x1b[2J",
    ]
    rows = harness.cluster(texts, system=overlap, threshold=0.5)
    assert [row["cluster"] for row in rows] == [2, 1, None, 1, 2, 1, 3]
    assert [row["text"] for row in rows if row["central"]] == ["no cars", "tax the rich", "\x1b[2J"]
    assert {row["cluster"] for row in harness.cluster(texts, system=overlap, threshold=-1)} == {1, None}
    shown = cli("cluster", "-", "--system", overlap, "--threshold", 0.5, input="\n".join(texts)).stdout
    assert shown.startswith("Group 1, size 3: tax the rich\n  - tax the rich now\n")
    assert "\x1b" not in shown


def test_clustering_by_vectors_agrees_with_clustering_by_pairs(bundles, sentences, monkeypatch):
    def groups():
        return list(
            harness.cluster([*sentences[:40], *sentences[:5]], system=bundles / "embedder", threshold=0.998)
        )

    by_vectors = groups()
    monkeypatch.setattr("harness.kinds.similarity.wrapper.ScorerWrapper.embeds", False)
    assert by_vectors == groups()
    assert 1 < max(row["cluster"] for row in by_vectors) < 40


def test_tfidf_clusters_by_sparse_vectors_as_it_would_by_pairs(sentences, monkeypatch):
    texts = [*sentences[:60], *sentences[:5], "x"]
    by_vectors = list(harness.cluster(texts, system="tfidf"))
    assert 1 < max(row["cluster"] for row in by_vectors) < 50
    assert [row["cluster_size"] for row in harness.cluster(["👍"] * 1001, system="tfidf")] == [1001] * 1001
    monkeypatch.setattr("harness.kinds.similarity.wrapper.ScorerWrapper.is_pairwise", True)
    assert by_vectors == list(harness.cluster(texts, system="tfidf"))


def test_naming_the_topic_groups_no_texts(plugin_file):
    system = plugin_file(
        """
        class Bag(harness.System):
            def build(self, context):
                return self

            def embed(self, texts):
                counts = np.array([[text.count(word) for word in ("town", "bus", "tax")] for text in texts])
                return counts / np.linalg.norm(counts, axis=1, keepdims=True)

        @harness.hookimpl
        def register_systems(register):
            register("bag", Bag())
        """
    )
    texts = ["town town bus", "town town tax", "bus"]
    groups = [harness.cluster(texts, system=system, threshold=0.6, topic=topic) for topic in (None, "town")]
    assert [[row["cluster"] for row in rows] for rows in groups] == [[1, 1, 2], [1, 2, 1]]


def test_parse_finds_spans_or_uses_those_given(cli, bundles):
    given = [{"text": COMMENT}, {"text": COMMENT, "spans": [[21, 61], [0, 20]]}, {"text": " "}]
    lines = "\n".join(map(json.dumps, given))
    found, kept, empty = objects(cli("parse", "-", "--system", bundles / "parser", input=lines))
    expected = {"start": 21, "end": 38, "type": "policy", "text": "shops should pay."}
    assert found["propositions"][1] == expected | {"probability": pytest.approx(1, abs=0.01)}
    assert found["links"] == [
        {"source": 2, "target": 1, "type": "reason", "probability": pytest.approx(1, abs=0.01)}
    ]
    assert [[span["start"], span["end"]] for span in kept["propositions"]] == given[1]["spans"]
    assert empty == {"text": " ", "propositions": None, "links": None}


def test_graphs_are_written_for_brat_and_graphviz(bundles):
    text = 'shops\r\nshould "pay" \\N &lt;. because people suffer.'
    rows = harness.parse([{"text": text, "spans": [(0, 28), (29, 51)]}], system=bundles / "parser")
    rows.save("out", "brat")
    graph = read_document(Path("out/000001.txt"), Path("out/000001.ann"))
    assert graph.text == text
    spans, links = (
        [each | {"probability": None} for each in rows[0][key]] for key in ("propositions", "links")
    )
    assert [vars(span) | {"text": text[span.start : span.end]} for span in graph.propositions] == spans
    assert [*map(vars, graph.links)] == links
    rows.save("out.dot")
    assert r'should \"pay\" \\N &amp;lt;."]' in Path("out.dot").read_text()


@pytest.mark.parametrize(
    ("words", "given", "message"),
    [
        (["score"], "text\nonly one column here\n", "needs two columns"),
        (["score", "--columns", "a,c"], "a,b\nx,y\n", "no column 'c'. It has 'a', 'b'"),
        (["score", "--system", "tagger"], "a,b\nx,y\n", "needs a similarity system"),
        (["score", "--system", "tfidf", "--format", "dot"], "a,b\nx,y\n", "Unknown format"),
        (["compress"], "x" * 100_001, "the limit is 100,000"),
        (["cluster", "--system", "random"], "a b c\n" * 1001, "at most 1,000 texts"),
        (["cluster"], "a b c\n" * 100_001, "more than 100,000 rows"),
        (["parse"], "Go on. " * 401, "401 sentences, and the limit is 400"),
        (["parse"], '{"text": "Tax it", "spans": [[0, 9]]}', "row 1: the span (0, 9)"),
        (["parse", "--system", "plba"], "Tax it", "harness train plba"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(cli, words, given, message):
    done = cli(*words, "-", input=given)
    assert (done.exit_code, done.stdout, message in done.stderr) == (2, "", True)


def test_clustering_on_a_topic_has_a_threshold_fitted_for_that(tiny_bert, caplog):
    settings = {"bert_mean": {"model": tiny_bert}}
    bundle = harness.load(harness.export("bert_mean", out="bundle", task="sample", settings=settings))
    calibration = bundle.calibration
    assert calibration.cluster_threshold < calibration.threshold - 0.02
    caplog.set_level("INFO", "harness")
    for system, changes in (("bundle", None), ("bert_mean", settings)):
        for topic, expected in ((None, calibration.threshold), ("money", calibration.cluster_threshold)):
            caplog.clear()
            harness.cluster(["people", "shops"], system=system, settings=changes, topic=topic)
            assert f"above a mean score of {expected:.2f}" in caplog.text
