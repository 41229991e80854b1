"""What the Python around a graph costs: scoring with a near-empty model, over tokenizing alone."""

from functools import partial

import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertModel

import harness
import peers

PASSES = 5
BUDGETS = {"bert_mean": 1.6, "aspect": 2.2}


@pytest.fixture(scope="module")
def near_empty(work, tmp_path_factory):
    """BERT's tokenizer, before one layer of width 8."""
    folder, tokenizer = tmp_path_factory.mktemp("near-empty"), AutoTokenizer.from_pretrained(work.models.bert)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("system", BUDGETS)
def test_the_hosts_cost_is_within_its_budget(
    benchmark, note, work, near_empty, tmp_path, pytestconfig, system
):
    settings = {system: {"models" if system == "aspect" else "model": near_empty}}
    bundle = harness.load(
        harness.export(system, out=tmp_path / "b", task="sample", settings=settings), device="cpu"
    )
    texts, tokenizer = work.many_sentences(20_000), next(iter(bundle.graphs.values())).tokenizer
    pairs = [harness.Pair(*pair, "taxes") for pair in zip(texts[::2], texts[1::2], strict=False)]

    def in_turn():
        peers.forget_words()
        return peers.seconds(partial(bundle.score, pairs)), peers.seconds(
            partial(tokenizer.encode_batch, texts)
        )

    # Other work on the machine only ever adds time.
    ours, tokenizing = map(
        min, zip(*benchmark.pedantic(lambda: [in_turn() for _ in range(PASSES)]), strict=True)
    )
    if benchmark.enabled:
        note(f"{system} with a near-empty model, time over the tokenizer's", ours / tokenizing)
        assert ours / tokenizing <= BUDGETS[system] * pytestconfig.getoption("budget_factor")
