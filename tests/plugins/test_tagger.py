import shutil
from pathlib import Path

import pytest

import harness
from harness_plugins.tagger.saved import SHIPPED


def test_a_trained_tagger_has_learned_the_corpus(tiny_tagger, compression_data):
    (board,) = harness.run(tiny_tagger, data=compression_data).tasks.values()
    assert board.entries[0].metrics["word_f1"] > 97


def test_training_repeats_from_its_seed(tiny_tagger, tiny_bert, compression_data):
    settings = {"tagger": {"encoder_model": tiny_bert, "layer": 1, "epochs": 12}}
    again = harness.train("tagger", out="again", data=compression_data, settings=settings)
    assert harness.model_revision(again) == harness.model_revision(Path(tiny_tagger))


def test_empty_and_long_texts_are_compressed(tiny_tagger):
    empty, long = harness.build(tiny_tagger).compress(["", text := "money simply " * 200])
    assert empty == []
    assert set(harness.kept_text(text, long).split()) == {"money"}
    assert long[-1][0] > len(text) - 20


def test_a_changed_file_is_noticed(tiny_tagger):
    (Path(shutil.copytree(tiny_tagger, "copy")) / "tagger.safetensors").write_bytes(b"")
    with pytest.raises(harness.UsageError, match=r"tagger\.safetensors is missing, or has changed"):
        harness.build("copy")


def test_a_tagger_reads_no_other_models_states(tiny_bert, compression_data):
    model = shutil.copytree(tiny_bert, "model")
    settings = {"tagger": {"encoder_model": model, "layer": 1, "epochs": 1}}
    harness.train("tagger", out="tagger0", data=compression_data, settings=settings)
    Path("model/config.json").write_text("{}")
    with pytest.raises(harness.LoadError, match="has changed"):
        harness.build("tagger0")


def test_a_run_refuses_a_setting_that_it_would_ignore():
    with pytest.raises(harness.UsageError, match="for `harness train`"):
        harness.build("tagger", settings={"tagger": {"epochs": 1}})


def test_the_shipped_tagger_is_small():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 3e6
