import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import harness
from harness import Compression, Pair
from harness_plugins.bart.network import load_bart
from harness_plugins.bart.training import Objective
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.tuning.hardware import Hardware

TEXTS = [
    "money money money money simply money money",
    "people often shops",
    "school already already children people simply shops",
    "shops simply often already money people school",
    "children",
]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory, trained_bart):
    return harness.load(harness.export(trained_bart, out=tmp_path_factory.mktemp("bundles") / "bart"))


def test_the_loss_without_padding_is_that_of_transformers(tiny_bart):
    network, tokenizer = load_bart(resolve(tiny_bart))
    items = [Compression(text, text[: len(text) // 2]) for text in TEXTS]
    labels = tokenizer(
        [example.compression for example in items], padding=True, return_tensors="pt"
    ).input_ids
    logits = network(**tokenizer(TEXTS, padding=True, return_tensors="pt"), labels=labels).logits
    expected = torch.nn.functional.cross_entropy(logits[:, 1:].transpose(1, 2), labels[:, 1:], ignore_index=1)
    for tuned_layers in (None, 1):
        objective = Objective(network, tokenizer, tuned_layers, Hardware.choose("cpu", autocast=False))
        assert objective(items).item() == pytest.approx(expected.item(), rel=1e-3)


@pytest.mark.parametrize("pads", [False, True])
def test_the_cached_decoder_writes_what_transformers_does(bundle, trained_bart, monkeypatch, pads):
    monkeypatch.setattr(bundle.graphs["encoder"], "pads", pads)
    network, tokenizer = load_bart(resolve(trained_bart))
    assert not network.generation_config.no_repeat_ngram_size
    written = [network.generate(**tokenizer(text, return_tensors="pt"))[0] for text in TEXTS]
    limits = [len(tokenizer(text).input_ids) + 6 for text in TEXTS]
    cut = [ids[:limit] for ids, limit in zip(written, limits, strict=True)]
    assert bundle.write(TEXTS) == tokenizer.batch_decode(cut, skip_special_tokens=True)


def test_empty_and_long_texts_are_compressed(bundle):
    empty, long = bundle.compress(["", text := "money simply people often " * 100])
    assert empty == []
    assert long == sorted(long)
    assert long[-1][0] > len(text) - 250


def test_it_learns_says_on_how_much_and_caches_its_compressions(trained_bart, compression_data, monkeypatch):
    def entry():
        (board,) = harness.run(trained_bart, data=compression_data, fresh=True).tasks.values()
        return board.entries[0]

    first = entry()
    assert first.metrics["word_f1"] > 85
    assert first.shortened == "320 of 200,000 items"
    monkeypatch.delattr(harness.Context, "runner")
    assert entry().metrics == first.metrics


def test_its_systems_name_the_command_until_it_has_been_run(cli, empty_cache, tiny_bert, trained_bart):
    for system in ("reweighted_bart", "compressed_only_bart"):
        result = cli("run", "--plugins", system, "--task", "sample", "--set", f"{system}.model={tiny_bert}")
        assert (result.exit_code, "Run `harness train bart`" in result.stderr) == (2, True)
    shutil.copytree(trained_bart, empty_cache / "models" / "bart")
    assert harness.build("bart").provenance["train_items"] == "320"


def test_a_bundle_holds_bart_as_its_compressor(trained_bart, tiny_bert):
    settings = {"reweighted_bart": {"model": tiny_bert, "compressor": trained_bart, "alpha": 3}}
    pairs = [Pair(text, TEXTS[0]) for text in ("", *TEXTS)]
    expected = harness.build("reweighted_bart", settings=settings).score(pairs)
    folder = harness.export("reweighted_bart", out="bundle", task="sample", settings=settings)
    np.testing.assert_allclose(harness.load(folder).score(pairs), expected, atol=1e-5)


@pytest.mark.usefixtures("either_processor")
def test_an_interrupted_training_resumes_to_the_same_weights(tiny_bart, compression_data, interrupt, caplog):
    def train(out):
        budget = {"base_model": tiny_bart, "tuned_layers": 1, "epochs": 1, "batch_size": 6}
        folder = harness.train("bart", out=out, data=compression_data, settings={"bart": budget})
        return load_bart(resolve(str(folder)))[0].state_dict()

    with interrupt("Step 40 of"):
        train("resumed")
    assert not Path("resumed").exists()
    torch.testing.assert_close(train("resumed"), train("unbroken"), atol=1e-6, rtol=0)
    assert caplog.text.count("Resuming after step 40") == 1
