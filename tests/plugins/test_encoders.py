import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from harness import LoadError, Pair, build
from harness_plugins.bart.network import load_bart
from harness_plugins.encoders.pretrained import resolve


def test_token_vectors_and_offsets_are_those_of_transformers(context_for, tiny_bert, sentences):
    texts, context = [*sentences[:5], "", "Ünïcode 🙂 [SEP]"], context_for()
    last, first = (
        context.encoder("transformer", tiny_bert),
        context.encoder("transformer", tiny_bert, layer=1),
    )
    tokenizer, model = AutoTokenizer.from_pretrained(tiny_bert), AutoModel.from_pretrained(tiny_bert)
    for text, ours, lower in zip(texts, last.encode(texts), first.encode(texts), strict=True):
        inputs = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
        assert ours.offsets.tolist() == inputs.pop("offset_mapping")[0].tolist()
        states = model(**inputs, output_hidden_states=True).hidden_states
        np.testing.assert_allclose(ours.vectors, states[2][0].detach(), atol=1e-4)
        np.testing.assert_allclose(lower.vectors, states[1][0].detach(), atol=1e-4)


def test_a_long_text_is_windowed_and_not_cut(context_for, tiny_bert):
    text = "children and people " * 100
    ours, other_end = context_for().encoder("transformer", tiny_bert).encode([text + "money", text + "shops"])
    assert len(ours.vectors) == 303
    assert ours.offsets[-2].tolist() == [len(text), len(text) + 5]
    assert (ours.vectors[:200] == other_end.vectors[:200]).all()
    assert (ours.vectors[-2] != other_end.vectors[-2]).any()


def test_at_int8_a_vector_is_near_float32_and_independent_of_its_batch(context_for, tiny_bert, sentences):
    def encode(texts, precision):
        return context_for(precision=precision).encoder("transformer", tiny_bert).encode(texts)

    together, exact = encode(sentences, "int8"), encode(sentences, "fp32")
    for index in range(0, len(sentences), 10):
        assert (encode([sentences[index]], "int8")[0].vectors == together[index].vectors).all()
        error = np.linalg.norm(together[index].vectors - exact[index].vectors)
        assert 0 < error < 0.05 * np.linalg.norm(exact[index].vectors)


def test_a_damaged_export_is_made_again(context_for, tiny_bert, empty_cache, caplog):
    before = context_for().encoder("transformer", tiny_bert).encode(["money"])[0].vectors
    (weights,) = empty_cache.glob("graphs/*/model.onnx.data")
    weights.write_bytes(bytes(weights.stat().st_size))
    assert (context_for().encoder("transformer", tiny_bert).encode(["money"])[0].vectors == before).all()
    assert "is damaged" in caplog.text


@pytest.mark.parametrize("lost", ["model.safetensors", "config.json", "[tv]o*"])
def test_an_incomplete_model_folder_is_refused(context_for, tiny_bert, lost):
    for file in Path(shutil.copytree(tiny_bert, "model")).glob(lost):
        file.unlink()
    with pytest.raises(LoadError, match="model"):
        context_for().encoder("transformer", "model").encode(["money"])


@pytest.mark.parametrize(("pooling", "prompt"), [("cls", None), ("max", None), ("mean", "for people: ")])
def test_sbert_keeps_a_models_own_pooling_dense_and_normalising_layers(tiny_bert, sentences, pooling, prompt):
    from sentence_transformers import SentenceTransformer, models

    torch.manual_seed(0)
    pool = models.Pooling(32, pooling_mode=pooling, include_prompt=False)
    steps = [models.Transformer(tiny_bert), pool, models.Dense(32, 8), models.Normalize()]
    options = {"prompts": {"query": prompt}, "default_prompt_name": "query"} if prompt else {}
    reference = SentenceTransformer(modules=steps, device="cpu", **options)
    reference.save("model")
    vectors = reference.encode(sentences[:12])
    scorer = build("sbert", settings={"sbert": {"model": "model"}})
    ours = scorer.score([Pair(sentences[0], other) for other in sentences[:12]])
    np.testing.assert_allclose(ours, vectors @ vectors[0], atol=1e-5)


OWN_NETWORK = {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}
OWN_STEP = [{"idx": 0, "name": "0", "path": "", "type": "own.Own"}]


@pytest.mark.parametrize(
    ("component", "file", "content"),
    [
        ("transformer", "config.json", OWN_NETWORK),
        ("sentence_transformer", "config.json", OWN_NETWORK),
        ("sentence_transformer", "modules.json", OWN_STEP),
        ("bart", "config.json", OWN_NETWORK),
    ],
)
def test_a_models_own_code_is_neither_run_nor_asked_about(
    context_for, tiny_bert, component, file, content, monkeypatch, capsys
):
    folder, questions = Path(shutil.copytree(tiny_bert, "model")), []
    (folder / file).write_text(json.dumps(content))
    (folder / "own.py").write_text("open('ran', 'w').close()\nclass Own: ...")
    monkeypatch.setattr("builtins.input", lambda question: questions.append(question) or "y")
    with pytest.raises(LoadError, match="needs code of its own"):
        load_bart(resolve("model")) if component == "bart" else context_for().encoder(
            component, "model"
        ).encode(["a"])
    assert (questions, Path("ran").exists(), capsys.readouterr().out) == ([], False, "")


VECTORS = "Dog 1 2\ndog 3 4\nat home 9 9\nat 0.5 1\ndo 5 6\nn't 7 8\ncafé 2 2\n"
SAVED_AS = {
    "glove.txt": VECTORS.encode(),
    "word2vec.vec": ("7 2\n" + VECTORS.replace("\n", " \n")).encode(),
    "windows.txt": VECTORS.replace("\n", "\r\n").encode("utf-8-sig"),
    "wide.txt": VECTORS.encode("utf-16"),
    "packed.txt.gz": gzip.compress(VECTORS.encode()),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_word_vectors_are_read_however_they_were_saved(context_for, name):
    Path(name).write_bytes(SAVED_AS[name])
    (tokens,) = context_for().encoder("static", name).encode(["Dog DOG don't purr at café"])
    assert tokens.vectors.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8], [0, 0], [0.5, 1], [2, 2]]


def test_a_damaged_line_of_word_vectors_is_named(context_for):
    Path("vectors.txt").write_text("cat 1 2\ndog 3\n")
    with pytest.raises(LoadError, match="line 2"):
        context_for().encoder("static", "vectors.txt").encode(["dog"])


def test_a_models_input_embeddings_serve_as_word_vectors(context_for, tiny_bert):
    (tokens,) = context_for().encoder("static", tiny_bert).encode(["Money xq"])
    table = AutoModel.from_pretrained(tiny_bert).get_input_embeddings().weight.detach()
    money, *pieces = table[
        AutoTokenizer.from_pretrained(tiny_bert).convert_tokens_to_ids(["money", "x", "##q"])
    ]
    np.testing.assert_allclose(tokens.vectors, torch.stack([money, sum(pieces) / 2]), atol=1e-6)


@pytest.mark.parametrize(
    ("prompts", "setting", "expected"),
    [
        ({"query": "for people: ", "document": "money: "}, None, "for people: "),
        ({"query": "for people: ", "document": "money: "}, "document", "money: "),
        ({"query": "for people: "}, None, ""),
        ({}, "shops: ", "shops: "),
    ],
)
def test_the_prompt_is_the_setting_s_or_else_the_model_s_own(
    tiny_bert, sentences, prompts, setting, expected
):
    from sentence_transformers import SentenceTransformer

    (reference := SentenceTransformer(tiny_bert, device="cpu", prompts=prompts)).save("model")
    vectors = reference.encode(sentences[:4], prompt=expected, normalize_embeddings=True)
    for system in ["sbert", "bert_mean"][: 1 if prompts else 2]:
        ours = build(system, settings={system: {"model": "model", "prompt": setting}}).embed(sentences[:4])
        np.testing.assert_allclose(ours, vectors, atol=1e-5)
