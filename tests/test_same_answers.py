"""`run`, the commands on files, the server and a bundle agree, for every built-in system with a graph.

The parsers are held to this where they are trained, in plugins/structure/test_parsers.py.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import requests
from scipy.cluster.hierarchy import fcluster, linkage

import harness
from harness.kinds.compression.google import read_test
from harness.kinds.similarity.corpora.ukp import read_sample
from harness.results.predictions import read_rows

# Each model is a folder in fixtures/trained-v1.
SCORERS = {
    "bert_mean": {"model": "encoder"},
    "sbert": {"model": "encoder"},
    "word_vectors": {"model": "encoder"},
    "reweighted": {"model": "encoder", "compressor": "./tagger", "alpha": 2},
    "compressed_only": {"model": "encoder", "compressor": "./tagger"},
    "reweighted_bart": {"model": "encoder", "compressor": "./bart", "alpha": 2},
    "compressed_only_bart": {"model": "encoder", "compressor": "./bart"},
    "aspect": {"models": "encoder"},
    "aspect_small": {"models": "encoder"},
    "aspect_static": {},
    "aspect_tuned": {"model": "./aspect_tuned"},
    "bert_cross": {"model": "./bert_cross"},
}
COMPRESSORS = {"tagger": {"model": "./tagger"}, "bart": {"model": "./bart"}}
SETTINGS = SCORERS | COMPRESSORS

PAIRS = [("simply shops", "shops should pay"), ("people often money", "shops should pay")]
POINTS = ["money", "shops"]
MATCHER = {"model": "./point_match", "stance": "./stance_small", "subjects": "./encoder"}
SIDED = {
    "stance_small": ({"model": "./stance_small"}, lambda built: built.classify(PAIRS)),
    "nli_stance": ({"model": "./entailment"}, lambda built: built.classify(PAIRS)),
    "cross_encoder": (
        {"model": "./entailment"},
        lambda built: built.score([harness.Pair(*p) for p in PAIRS]),
    ),
    "same_point": (
        {"models": "encoder", "sides": "./point_match"},
        lambda built: built.score([harness.Pair(*pair, "shops should pay") for pair in PAIRS]),
    ),
    "point_match": (MATCHER, lambda built: built.match([text for text, _ in PAIRS], POINTS, PAIRS[0][1])),
}


@pytest.fixture(autouse=True)
def beside_the_models(own_folder, fixtures, monkeypatch):
    monkeypatch.chdir(fixtures / "trained-v1")


@pytest.fixture(scope="module")
def served(server, fixtures):
    changes = [f"--set={name}.{key}={value}" for name, own in SETTINGS.items() for key, value in own.items()]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(fixtures / "trained-v1")
        with server(*SETTINGS, *changes) as (_, url):
            yield lambda route, **body: requests.post(f"{url}/{route}", json=body, timeout=60).json()[
                "results"
            ]


def saved_rows(system, out, **options):
    (board,) = harness.run(system, out=out, settings={system: SETTINGS[system]}, **options).tasks.values()
    return read_rows(Path(out, board.entries[0].predictions))


def together(labels):
    return [first == second for first, second in combinations(labels, 2)]


def test_no_system_with_a_graph_is_left_out():
    built_in = {
        found.name
        for found in harness.list_plugins()
        if (found.kind, found.plugin.package) == ("system", "argument-harness")
        and found.value.kind != "structure"
    }
    assert built_in - {*SETTINGS, *SIDED} == {"tfidf", "random", "llm", "llm_embeddings"}


@pytest.mark.parametrize("system", SIDED)
def test_a_system_that_tells_sides_agrees_with_its_bundle(system, tmp_path):
    settings, call = {system: SIDED[system][0]}, SIDED[system][1]
    options = {"task": "sample"} if system == "same_point" else {}
    bundle = harness.load(harness.export(system, out=tmp_path / "bundle", settings=settings, **options))
    found = np.asarray(call(harness.build(system, settings=settings)))
    assert np.ptp(found) > 1e-4
    assert np.asarray(call(bundle)) == pytest.approx(found, abs=1e-5)


@pytest.mark.parametrize("system", SETTINGS)
def test_it_passes_the_check_that_a_third_party_s_must(system):
    harness.assert_plugin(system, settings={system: SETTINGS[system]})


@pytest.mark.parametrize("system", SCORERS)
def test_a_scorer_gives_one_answer(system, served, tmp_path, sentences):
    settings = {system: SETTINGS[system]}
    rows, examples = saved_rows(system, tmp_path / "results", task="sample")[::8], read_sample().examples
    pairs = [vars(examples[row["id"]].pair) for row in rows]
    expected = pytest.approx([row["score"] for row in rows], abs=1e-5)
    assert np.ptp([row["score"] for row in rows]) > 1e-3

    folder = harness.export(system, out=tmp_path / "bundle", task="sample", settings=settings)
    bundle = harness.load(folder)
    assert bundle.score(pairs).tolist() == expected
    assert [row["score"] for row in harness.score(pairs, system=system, settings=settings)] == expected
    assert [row["score"] for row in served("similarity", model=system, pairs=pairs)] == expected

    # Cut in the widest gap between two merges, so that rounding moves no text.
    texts = sentences[::20]
    merges = linkage(1 - bundle.score([*combinations(texts, 2)]).clip(max=1), "average")
    widest = np.diff(merges[:, 2]).argmax()
    height = merges[widest : widest + 2, 2].mean()
    clustered = harness.cluster(texts, system=system, settings=settings, threshold=1 - height)
    assert together(row["cluster"] for row in clustered) == together(fcluster(merges, height, "distance"))


@pytest.mark.parametrize("system", COMPRESSORS)
def test_a_compressor_gives_one_answer(system, served, tmp_path, compression_data):
    settings = {system: SETTINGS[system]}
    texts = [item.sentence for item in read_test(compression_data / "compression")]
    rows = saved_rows(system, tmp_path / "results", data=compression_data)
    expected = [harness.kept_text(texts[row["id"]], row["kept"]) for row in rows]
    assert expected != texts

    bundle = harness.load(harness.export(system, out=tmp_path / "bundle", settings=settings))
    assert [*map(harness.kept_text, texts, bundle.compress(texts))] == expected
    assert [
        row["compression"] for row in harness.compress(texts, system=system, settings=settings)
    ] == expected
    assert [row["compression"] for row in served("compress", model=system, texts=texts)] == expected
