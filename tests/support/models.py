"""Tiny models, and what is trained and exported from them."""

import re
import string
from pathlib import Path

import pytest

import harness


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="session")
def bundles(fixtures):
    """A tiny one for each runner."""
    return fixtures / "bundles-v1"


@pytest.fixture(params=["float32", "bfloat16"])
def either_processor(request, monkeypatch):
    """One with bfloat16 and one without, whichever this machine has."""
    import torch

    claimed = {**torch.cpu.get_capabilities(), "avx512_bf16": request.param == "bfloat16"}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: claimed)
    return request.param


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, sentences):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("tiny-bert")
    characters = string.ascii_lowercase + string.digits + string.punctuation
    words = sorted({word for text in sentences for word in re.findall("[a-z]+", text.lower())})
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = list(dict.fromkeys([*special, *characters, *(f"##{c}" for c in characters), *words]))
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = BertConfig(
        vocab_size=len(vocabulary), max_position_embeddings=64, initializer_range=0.1, **sizes
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_tagger(tmp_path_factory, tiny_bert, compression_data):
    settings = {"tagger": {"encoder_model": tiny_bert, "layer": 1, "epochs": 12}}
    folder = tmp_path_factory.mktemp("trained") / "tagger"
    return str(harness.train("tagger", out=folder, data=compression_data, settings=settings))


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory, compression_data):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BartConfig, BartForConditionalGeneration, BartTokenizerFast

    folder, pieces = tmp_path_factory.mktemp("tiny-bart"), ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train([str(compression_data / "compression" / "train.jsonl")], 400, 2, False, special)
    pieces.save_model(str(folder))
    BartTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
    config = BartConfig(
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
        vocab_size=pieces.get_vocab_size(),
        d_model=48,
        max_position_embeddings=64,
        dropout=0.0,
        init_std=0.1,
    )
    network = BartForConditionalGeneration(config)
    network.generation_config.no_repeat_ngram_size = 3
    network.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def trained_bart(tmp_path_factory, tiny_bart, compression_data):
    budget = {"base_model": tiny_bart, "tuned_layers": None, "epochs": 30, "rate": 4e-3}
    folder = tmp_path_factory.mktemp("trained") / "bart"
    return str(harness.train("bart", out=folder, data=compression_data, settings={"bart": budget}))


@pytest.fixture(scope="session")
def reweighted_settings(tiny_bert, tiny_tagger):
    return {"reweighted": {"model": tiny_bert, "compressor": tiny_tagger}}


@pytest.fixture(scope="session")
def reweighted_bundle(tmp_path_factory, reweighted_settings):
    folder = tmp_path_factory.mktemp("bundles") / "reweighted"
    return harness.export("reweighted", out=folder, task="sample", settings=reweighted_settings)
