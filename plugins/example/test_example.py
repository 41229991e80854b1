import torch

import harness
from harness_example.concession import CONCEDE
from harness_example.network import TrigramNetwork, byte_tokenizer


def test_it_keeps_the_contract():
    harness.assert_plugin("harness-example")


def test_its_encoder_exports_to_int8_without_export_code(tmp_path):
    settings, text = {"bert_mean": {"encoder": "trigrams"}}, "Taxes should fall."
    harness.export("bert_mean", out=tmp_path, task="sample", precision="int8", settings=settings)
    ids = torch.tensor([byte_tokenizer().encode(text).ids])
    expected = TrigramNetwork()(ids, torch.ones_like(ids)).mean(dim=1)
    assert torch.cosine_similarity(torch.tensor(harness.load(tmp_path).embed([text])), expected) > 0.98


def test_its_own_kind_is_ranked_and_compared(tmp_path):
    best, _ = harness.run("many_cues,one_cue", out=tmp_path).tasks["concessions"].entries
    assert (best.system, best.tied_with_best) == ("many_cues", True)
    assert harness.compare("many_cues", "one_cue", out=tmp_path).differences["accuracy"].value > 0


def test_its_own_kind_has_a_command():
    rows = CONCEDE.apply(["Admittedly, it is dear.", "It is cheap.", "n/a"])
    assert [row["concedes"] for row in rows] == [True, False, None]
