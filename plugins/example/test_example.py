import torch

import harness
from harness_example.network import TrigramNetwork, byte_tokenizer


def test_it_keeps_the_contract():
    harness.assert_plugin("harness-example")


def test_its_encoder_exports_to_int8_without_export_code(tmp_path):
    settings, text = {"bert_mean": {"encoder": "trigrams"}}, "Taxes should fall."
    harness.export("bert_mean", out=tmp_path, task="sample", precision="int8", settings=settings)
    ids = torch.tensor([byte_tokenizer().encode(text).ids])
    expected = TrigramNetwork()(ids, torch.ones_like(ids)).mean(dim=1)
    assert torch.cosine_similarity(torch.tensor(harness.load(tmp_path).embed([text])), expected) > 0.98
