import shutil

import pytest

import harness
from harness.runtime import session


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="this machine may have CUDA")
def test_cuda_never_falls_back_and_auto_records_what_ran(cli, tiny_bert):
    arguments = ["run", "--plugins", "bert_mean", "--task", "sample", "--set", f"bert_mean.model={tiny_bert}"]
    refused = cli(*arguments, "--device", "cuda")
    assert refused.exit_code == 2
    assert "CUDA cannot be used" in refused.stderr
    cli(*arguments)
    assert harness.read_leaderboard().tasks["sample"].entries[0].provider == "CPUExecutionProvider"


def test_the_precision_auto_says_what_it_chose_and_leaves_a_bundle_its_own(cli, tiny_bert, bundles):
    options = ["--task", "sample", "--precision", "auto", "--device", "cpu"]
    model = ["--set", f"bert_mean.model={tiny_bert}"]
    assert "precision is int8" in cli("export", "bert_mean", "--out", "b", *options, *model).stderr
    assert harness.load("b").manifest.precision == "int8"
    assert cli("run", "--plugins", f"bert_mean,{bundles / 'matcher'}", *options, *model).exit_code == 0
    entries = harness.read_leaderboard().tasks["sample"].entries
    assert sorted(entry.precision for entry in entries) == ["fp32", "int8"]


def test_a_session_has_the_threads_that_were_asked_for(cli, bundles, monkeypatch):
    for name in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        monkeypatch.setenv(name, "1")
    opened, real = [], session.open_with_threads
    monkeypatch.setattr(
        session, "open_with_threads", lambda *given: opened.append(real(*given)) or opened[-1]
    )
    command = ["compress", "-", "--system", bundles / "tagger", "--device", "cpu", "--threads"]
    assert cli(*command, 3, input="people often\n").exit_code == 0
    assert {made.get_session_options().intra_op_num_threads for made in opened} == {3}
    assert cli(*command, 0).exit_code == 2
