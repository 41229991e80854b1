import gc
import logging
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import requests

import harness
from harness import ArgumentGraph, Link, Proposition
from harness.kinds.structure.corpora.cdcp import read_cdcp
from harness.parsing import closure
from harness.results.predictions import read_rows
from harness_plugins.structure.learning.parser import Parser

BUDGETS = {
    "svm_strict": {"epochs": 8, "c": 10},
    "rnn_basic": {"epochs": 20, "rate": 3e-3, "select": "last"},
    "deep_basic_pg": {"epochs": 80, "select": "average"},
    "deep_residual_lg": {"epochs": 60, "select": "average"},
    "tsp_plba": {"epochs": 25, "units": 24, "rate": 5e-3, "dropout": 0.1},
    "plba": {"epochs": 10, "rate": 2e-3, "tuned_layers": 1, "link_weight": 2},
    "plba_fast": {"epochs": 10, "folds": 2, "batch": 4},
    "plba_joint": {"epochs": 10, "tuned_layers": 1, "heads": 2},
}


@pytest.fixture(scope="module")
def corpus(cdcp_data):
    return read_cdcp(cdcp_data / "cdcp")


@pytest.fixture
def settings(tiny_bert):
    def of(system, **changes):
        models = {"vectors": tiny_bert} if not system.startswith("plba") else {}
        models |= {"encoder_model": tiny_bert} if "plba" in system else {}
        return {system: BUDGETS[system] | models | changes}

    return of


def comment(*texts):
    ends = np.cumsum([len(text) for text in texts], dtype=int).tolist()
    spans = tuple(Proposition(end - len(text), end) for end, text in zip(ends, texts, strict=True))
    return ArgumentGraph("new", "".join(texts), spans)


ODD = [
    comment(),
    comment("shops should pay."),
    comment(" ", "🙂"),
    comment(*["people should pay. ", "because shops suffer. "] * 35),
]


def check_probabilities(parser, bundle, graphs):
    """The graphs give what torch does, for a comment alone and in a padded batch."""

    def probabilities(comments):
        (states,) = bundle._encoded(graph.text for graph in comments)
        return bundle._score(comments, states)

    in_torch = [
        [parser._scores(net, inputs) for net in parser._networks] for _, inputs in parser._with_inputs(graphs)
    ]
    on_a_cpu, alone = probabilities(graphs), [probabilities([graph])[0] for graph in graphs]
    for graph in bundle.graphs.values():
        graph.pads, graph.batch_tokens = True, 32_768
    for votes, *ours in zip(in_torch, alone, on_a_cpu, probabilities(graphs), strict=True):
        for name in votes[0]:
            np.testing.assert_allclose(ours[0][name], np.mean([vote[name] for vote in votes], 0), atol=1e-4)
            np.testing.assert_allclose(ours[1][name], ours[0][name], atol=2e-6)
            np.testing.assert_allclose(ours[2][name], ours[0][name], atol=1e-4)


@pytest.mark.parametrize("system", BUDGETS)
def test_a_parser_learns_takes_any_comment_and_predicts_the_same_once_saved(
    system, settings, corpus, context_for, cdcp_data, server
):
    parser = harness.build(system, settings=settings(system))
    parser.fit([*corpus.train, comment()], corpus.dev)
    given = [*(graph.unlabelled() for graph in corpus.test), *ODD]
    parsed = parser.predict(given)
    links, types = harness.graph_f1(parsed[: len(corpus.test)], corpus.test)
    assert links > 70
    assert types > 85
    assert [graph.unlabelled() for graph in parsed] == given
    assert all(span.type for graph in parsed for span in graph.propositions)
    labelled = system not in ("svm_strict", "rnn_basic", "plba")
    assert {link.type for graph in parsed for link in graph.links} == {"reason" if labelled else None}

    (folder := Path("saved")).mkdir()
    parser.save(folder)
    assert context_for().structure_predictor(system, "saved").predict(given[::-1]) == parsed[::-1]

    if "plba" in system:
        chosen = {system: {"model": "saved"}}
        bundle = harness.load(harness.export(system, out="bundle", settings=chosen))
        assert bundle.predict(given) == parsed == Parser.predict(parser, given)
        check_probabilities(parser, bundle, [graph for graph in given if graph.propositions])

        rows = [
            {"text": graph.text, "spans": [[span.start, span.end] for span in graph.propositions]}
            for graph in corpus.test
        ]
        links = [[asdict(link) for link in graph.links] for graph in parsed[: len(rows)]]
        assert [row["links"] for row in harness.parse(rows, system=system, settings=chosen)] == links
        with server("bundle") as (_, url):
            served = requests.post(f"{url}/parse", json={"texts": rows}, timeout=60).json()["results"]
        (board,) = harness.run(system, data=cdcp_data, settings=chosen).tasks.values()
        saved = read_rows(Path("results", board.entries[0].predictions))
        assert [row["links"] for row in served] == [row["links"] for row in saved] == links
        texts = [graph.text for graph in given]
        assert parser.parse(texts) == bundle.parse(texts)
    else:
        with pytest.raises(harness.UsageError, match="cannot be exported"):
            harness.export(system, out="bundle", settings={system: {"model": "saved"}})


@pytest.mark.parametrize("system", ["svm_strict", "rnn_basic", "deep_basic_pg", "plba_fast", "plba_joint"])
def test_an_interrupted_training_resumes_to_the_same_weights(
    system, settings, cdcp_data, caplog, empty_cache
):
    class Interrupt(logging.Handler):
        def emit(self, record):
            if record.getMessage().startswith("Epoch 2 of"):
                raise KeyboardInterrupt

    def train(out, seed=0):
        folder = harness.train(
            system, out=out, data=cdcp_data, settings=settings(system, epochs=3), seed=seed
        )
        return harness.model_revision(folder)

    caplog.set_level(logging.INFO, "harness")
    unbroken, logger = train("unbroken"), logging.getLogger("harness")
    logger.addHandler(handler := Interrupt())
    with pytest.raises(KeyboardInterrupt):
        train("resumed")
    logger.removeHandler(handler)
    assert not Path("resumed").exists()
    assert train("resumed") == unbroken != train("other", seed=1)
    assert caplog.text.count("Resuming after epoch 1") == 1
    assert "of pairs linked" in caplog.text
    assert not list(empty_cache.glob("checkpoints/*/*"))


def test_a_trained_folder_scores_as_the_run_does(cli, settings, cdcp_data):
    chosen = settings("svm_strict", epochs=2)
    harness.train("svm_strict", out="model", data=cdcp_data, settings=chosen)
    harness.run("svm_strict", data=cdcp_data, settings=chosen)
    assert cli("run", "--plugins", "model", "--data", cdcp_data).stdout.count("shortened") == 1
    (board,) = harness.read_leaderboard().tasks.values()
    first, second = board.entries
    assert Path("results", first.predictions).read_text() == Path("results", second.predictions).read_text()
    assert first.shortened == second.shortened == "epochs 2 (paper: 100)"
    assert "covering 100.0%" in first.runs[0].notes["vectors"]
    assert {"model": "model"} in (first.settings, second.settings)


def test_the_paper_preset_of_plba_tunes_every_layer_and_picks_among_three_folds(tiny_bert, corpus, caplog):
    caplog.set_level(logging.INFO, "harness")
    paper = {"preset": "paper", "encoder_model": tiny_bert}
    whole = harness.build("plba", settings={"plba": paper})
    assert (whole.settings.epochs, whole.settings.tuned_layers, whole.shortened) == (100, None, None)
    parser = harness.build("plba", settings={"plba": paper | {"epochs": 2}})
    parser.fit(corpus.train, corpus.dev)
    assert caplog.text.count("Epoch 2 of 2") == 3
    assert parser.shortened == "epochs 2 (paper: 100)"
    assert parser.predict(ODD)[-1].propositions[-1].type


@pytest.mark.parametrize("system", ["svm_strict", "rnn_basic"])
@pytest.mark.parametrize("variant", ["basic", "full", "strict"])
def test_each_variant_learns_another_corpuss_labels(system, variant, settings, corpus):
    def renamed(graphs):
        return [
            replace(g, propositions=tuple(replace(p, type=p.type.upper()) for p in g.propositions))
            for g in graphs
        ]

    parser = harness.build(system, settings=settings(system, variant=variant))
    parser.fit(renamed(corpus.train), renamed(corpus.dev))
    assert min(harness.graph_f1(parser.predict(corpus.test), renamed(corpus.test))) > 70


@pytest.mark.parametrize("system", ["plba_fast", "plba_joint"])
def test_our_parsers_output_no_cycle_though_they_were_taught_them(system, settings, corpus):
    def both_ways(graphs):
        return [
            replace(g, links=(*g.links, *(Link(x.target, x.source, "reason") for x in g.links)))
            for g in graphs
        ]

    parser = harness.build(system, settings=settings(system))
    parser.fit(both_ways(corpus.train), both_ways(corpus.dev))
    parsed = parser.predict([*corpus.test, ODD[-1]])
    assert any(graph.links for graph in parsed)
    for graph in parsed:
        links = np.zeros((len(graph.propositions),) * 2, dtype=bool)
        for link in graph.links:
            links[link.source, link.target] = True
        assert not closure(links).diagonal().any()


def test_a_parser_that_was_just_trained_leaves_no_export_behind(settings, corpus, empty_cache, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := Path("scratch").resolve()))
    scratch.mkdir()
    parser = harness.build("plba", settings=settings("plba", epochs=1))
    parser.fit(corpus.train, corpus.dev)
    parser.predict(corpus.test)
    assert list(scratch.rglob("model.onnx"))
    del parser
    gc.collect()
    assert not [*scratch.rglob("model.onnx"), *empty_cache.rglob("model.onnx")]


def test_word_vectors_too_large_for_a_graph_still_serve_tsp_plba(settings, corpus, monkeypatch):
    monkeypatch.setattr("harness_plugins.encoders.static._MOST_EXPORTED_BYTES", 1)
    Path("vectors.txt").write_text("should 1 0\nbecause 0 1\n")
    parser = harness.build("tsp_plba", settings=settings("tsp_plba", vectors="vectors.txt"))
    parser.fit(corpus.train, corpus.dev)
    assert min(harness.graph_f1(parser.predict(corpus.test), corpus.test)) > 70
    with pytest.raises(harness.UsageError, match="too large to export"):
        parser.blueprint()


def test_a_span_outside_its_comment_is_refused(settings, corpus):
    bad = ArgumentGraph("bad", "short", (Proposition(0, 9, "policy"),))
    with pytest.raises(harness.UsageError, match=r"Comment bad: the span \(0, 9\)"):
        harness.build("svm_strict", settings=settings("svm_strict")).fit([bad], corpus.dev)
