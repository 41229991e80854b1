import shutil

import pytest

import harness


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="this machine may have CUDA")
def test_cuda_never_falls_back_and_auto_records_what_ran(cli, tiny_bert):
    arguments = ["run", "--plugins", "bert_mean", "--task", "sample", "--set", f"bert_mean.model={tiny_bert}"]
    refused = cli(*arguments, "--device", "cuda")
    assert refused.exit_code == 2
    assert "CUDA cannot be used" in refused.stderr
    cli(*arguments)
    assert harness.read_leaderboard().tasks["sample"].entries[0].provider == "CPUExecutionProvider"
