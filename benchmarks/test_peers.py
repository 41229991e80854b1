"""From text to result, beside the usual tools. Nothing is cached between passes."""

import json
import subprocess
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from transformers import AutoConfig, AutoTokenizer

import harness
import peers
from harness.bundles.loading import reopen_part, write_part
from harness.cache import cached_folder
from harness.files import digest
from harness_exports.exporter import OnnxExporter
from harness_plugins.bart.graphs import bart_blueprint


def test_bert(rates, note, work):
    # By length, as every contender would sort them, so that taking turns costs no padding.
    texts, contenders = sorted(work.sentences, key=len), {}
    for system, precision in product(("bert_mean", "reweighted"), ("fp32", "int8")):
        contenders[f"{system} {precision}"] = harness.load(work.bundle(system, precision), device="cpu").embed
    key = digest("stock int8", str(Path(work.models.bert).resolve()), peers.onnxruntime.__version__)
    folder = cached_folder("benchmarks", key, lambda new: peers.stock_int8(work.models.bert, new))
    for name, peer in {
        "sentence-transformers": peers.sentence_transformers(work.models.bert),
        "stock int8": peers.stock_int8(work.models.bert, folder),
    }.items():
        note(f"{name}, best batch size", size := peers.at_best_batch_size(peer, texts)[1])
        contenders[name] = partial(peer, size=size)

    vectors = {name: np.array(each) for name, each in rates(contenders, texts).items()}
    for name in ("bert_mean int8", "sentence-transformers", "stock int8"):
        cosines = (vectors[name] * vectors["bert_mean fp32"]).sum(axis=1)
        note(f"{name}, mean cosine to float32", cosines.mean())
        note(f"{name}, worst cosine to float32", cosines.min())
    alone = np.vstack([contenders["bert_mean int8"]([text]) for text in texts[::100]])
    note("int8, largest change with the batch", np.abs(alone - vectors["bert_mean int8"][::100]).max())


@pytest.mark.parametrize("name", ["BART in torch", "BART then BERT in torch"])
def test_papers_pipeline(rate, work, name):
    texts = work.bart_sentences
    steps = [peers.at_best_batch_size(peers.torch_bart(work.models.bart), texts, (32, 64))[0]]
    if "BERT" in name:
        steps += peers.at_best_batch_size(peers.sentence_transformers(work.models.bert), texts, (8, 32))[:1]
    assert len(rate(name, lambda: [step() for step in steps], len(texts))[0]) == len(texts)


def test_bart(rate, work):
    def export(folder):
        write_part(OnnxExporter(), bart_blueprint(work.models.bart), harness.Target(), folder)

    code = sorted({each.plugin.code_digest for each in harness.list_plugins()})
    bart = reopen_part(cached_folder("benchmarks", digest(work.models.bart, code), export), "cpu")
    texts = work.bart_sentences
    bart.write(texts[:2], length=2)
    written = rate("BART fp32", lambda: bart.write(texts, length=peers.COMPRESSION_TOKENS), len(texts))
    assert len(written) == len(texts)


def test_parser(rates, note, work):
    parsers = {
        "plba_fast in torch": peers.torch_parser(work.models.settings["plba_fast"]).predict,
        "plba_fast int8": harness.load(work.bundle("plba_fast", "int8")).predict,
    }
    for predict in parsers.values():
        predict(work.comments[:2])
    for name, parsed in rates(parsers, work.comments).items():
        if any(each.links for each in work.comments):
            note(f"{name}, link F1", harness.graph_f1(parsed, work.comments)[0])


def test_minilm(rate, work):
    bundle = harness.load(work.bundle("sbert", "fp32", model=work.models.minilm), device="cpu")
    bundle.embed(work.sentences[:20])
    assert len(rate("MiniLM fp32", lambda: bundle.embed(work.sentences), len(work.sentences)))


def test_fastembed(benchmark, note, work, pytestconfig):
    if not (python := pytestconfig.getoption("fastembed")):
        pytest.skip("fastembed needs an environment of its own, which `make bench` makes")
    command = [python, Path(__file__).with_name("time_fastembed.py")]
    printed = benchmark.pedantic(
        subprocess.check_output, (command,), {"input": json.dumps(work.sentences).encode()}
    )
    note("fastembed, per second", len(work.sentences) / float(printed))


def test_bare_products(rate, work, precision):
    """How many sentences a second there would be if BERT were nothing but its large matrix products."""
    config, tokenizer = (
        AutoConfig.from_pretrained(work.models.bert),
        AutoTokenizer.from_pretrained(work.models.bert),
    )
    width, wide, tokens, repeats = config.hidden_size, config.intermediate_size, 512, 1000
    is_integer = precision == "int8"
    kind, result = (TensorProto.UINT8, TensorProto.INT32) if is_integer else (TensorProto.FLOAT,) * 2
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger" if is_integer else "MatMul", ["x", "w"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", kind, (tokens, width))],
        [helper.make_tensor_value_info("y", result, (tokens, wide))],
        [numpy_helper.from_array(np.ones((width, wide), np.int8 if is_integer else np.float32), "w")],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    session = harness.open_session(model.SerializeToString())
    inputs = {"x": np.ones((tokens, width), np.uint8 if is_integer else np.float32)}
    a_sentence = np.mean([*map(len, tokenizer(work.sentences).input_ids)]) * config.num_hidden_layers
    sentences = repeats * tokens * wide / (a_sentence * (4 * width + 2 * wide))
    corners = rate(
        f"bare products {precision}",
        lambda: [session.run(None, inputs)[0][0, 0] for _ in range(repeats)],
        sentences,
    )
    assert corners[0] == width
