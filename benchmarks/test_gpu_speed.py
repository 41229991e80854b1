"""The second half of `make gpu-check`: from text to result on a GPU, beside sentence-transformers."""

from functools import partial
from statistics import median

import pytest
import torch

import harness
import peers
from harness.runtime.workers import usable_cores
from products import bare_products_on_gpu

PASSES = 3
DTYPES = {"fp32": torch.float32, "fp16": torch.float16}


@pytest.fixture(scope="module")
def texts(work, device):
    return work.many_sentences()


@pytest.fixture
def torch_device(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("torch is built without CUDA, so the peer cannot be timed")
    return device


@pytest.fixture
def speed(benchmark, note):
    """Notes the median of several passes. `prepare` gives the call for each, and is not timed."""

    def measure(name, prepare, items):
        benchmark.pedantic(lambda call: call(), setup=lambda: ((prepare(),), {}), rounds=PASSES)
        if benchmark.enabled:
            note(f"GPU, {name}, per second", items / benchmark.stats["median"])

    return measure


def milliseconds_a_pair(call, texts):
    pairs = list(zip(texts[:400:2], texts[1:400:2], strict=False))
    return 1000 * median(peers.seconds(partial(call, pair)) for pair in pairs)


@pytest.mark.parametrize(
    "name",
    ["reweighted fp16", "bert_mean fp16", "bert_mean fp32", "sbert fp16", "aspect fp16", "aspect_small fp16"],
)
def test_ours(speed, note, work, device, texts, name):
    bundle = harness.load(work.bundle(*name.split()), device=device)
    # Texts are distinct, so a pair costs `aspect` two of them.
    pairs = [harness.Pair(*pair, "taxes") for pair in zip(texts[::2], texts[1::2], strict=False)]
    call = partial(bundle.embed, texts) if hasattr(bundle, "embed") else partial(bundle.score, pairs)

    def without_known_words():
        peers.forget_words()
        return call

    call()
    speed(name, without_known_words, len(texts))
    note(f"GPU, {name}, ms for one pair", milliseconds_a_pair(lambda pair: bundle.score([pair]), texts))


@pytest.mark.parametrize("name", ["BERT fp16", "BERT fp32", "MPNet fp16"])
def test_sentence_transformers(speed, note, work, torch_device, texts, name):
    model, precision = name.split()
    peer = peers.sentence_transformers(getattr(work.models, model.lower()), torch_device, DTYPES[precision])
    peer(trial := texts[:8192], 256)
    size = min((128, 256, 512, 1024, 2048), key=lambda size: peers.seconds(partial(peer, trial, size)))
    name = f"{model} in sentence-transformers {precision}"
    note(f"GPU, {name}, best batch size", size)
    speed(name, lambda: partial(peer, texts, size), len(texts))
    note(f"GPU, {name}, ms for one pair", milliseconds_a_pair(partial(peer, size=2), texts))


def test_bare_products(speed, record_property, work, torch_device, texts):
    if torch_device == "cuda":
        record_property("GPU", f"{torch.cuda.get_device_name()}, with {usable_cores()} cores")
    multiply = bare_products_on_gpu(work.models.bert, texts, torch_device)
    multiply()
    speed("bare products fp16", lambda: multiply, len(texts))


@pytest.mark.parametrize("precision", DTYPES)
def test_parser(speed, work, device, precision):
    parser = harness.load(work.bundle("plba_fast", precision), device=device)
    assert len(parser.predict(work.comments)) == len(work.comments)
    speed(f"plba_fast {precision}", lambda: partial(parser.predict, work.comments), len(work.comments))
