"""`make gpu-check`. With `--gpu rehearsed` the same steps run on the CPU, which proves nothing of CUDA."""

from functools import partial

import numpy as np
import pytest
import torch

import harness
import peers
from harness.runtime.target import check_cuda


@pytest.fixture(scope="module")
def device(pytestconfig):
    if pytestconfig.getoption("gpu") == "rehearsed":
        return "cpu"
    try:
        check_cuda()
    except harness.UsageError as error:
        if pytestconfig.getoption("gpu") == "required":
            pytest.exit(str(error), returncode=1)
        pytest.skip(str(error))
    return "cuda"


@pytest.fixture(scope="module")
def load(work, device):
    def on_device(system, precision):
        bundle = harness.load(work.bundle(system, precision), device=device)
        assert {each.provider for each in bundle.graphs.values()} == {f"{device.upper()}ExecutionProvider"}
        return bundle

    return on_device


@pytest.mark.parametrize(("precision", "least"), [("fp32", 0.9999), ("fp16", 0.999)])
def test_reweighted(rate, note, load, work, precision, least):
    bundle, texts = load("reweighted", precision), work.sentences
    exact = harness.load(work.bundle("reweighted", "fp32"), device="cpu").embed(texts[:256])
    bundle.embed(texts)
    vectors = rate(f"reweighted {precision} on GPU", lambda: bundle.embed(texts), len(texts))
    cosines = (vectors[:256] * exact).sum(axis=1)
    note(f"reweighted {precision} on GPU, mean cosine to the CPU's float32", cosines.mean())
    # Not the worst, since rounding can carry a word across the tagger's threshold.
    assert np.percentile(cosines, 5) > least


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_parser(rate, load, work, precision):
    parser = load("plba_fast", precision)
    exact = harness.load(work.bundle("plba_fast", "fp32"), device="cpu").predict(work.comments)
    parser.predict(work.comments)
    parsed = rate(f"plba_fast {precision} on GPU", lambda: parser.predict(work.comments), len(exact))
    assert np.mean([ours == theirs for ours, theirs in zip(parsed, exact, strict=True)]) >= 0.95


def test_sentence_transformers(rate, work, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("torch is built without CUDA, so the peer cannot be timed")
    peer = peers.sentence_transformers(work.models.bert, device, torch.float16)
    run = partial(peers.at_best_batch_size(peer, work.sentences, (64, 128, 256, 512)), work.sentences)
    run()
    assert len(rate("sentence-transformers on GPU", run, len(work.sentences))) == len(work.sentences)
