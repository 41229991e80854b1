from types import SimpleNamespace

import pytest

import harness


def test_clashing_wheels_are_named_with_the_cure(cli, monkeypatch):
    wheels = [SimpleNamespace(name=name, version="1.0") for name in ("onnxruntime", "onnxruntime_gpu")]
    monkeypatch.setattr("harness.commands.doctor.distributions", lambda: wheels)
    done = cli("doctor")
    assert (done.exit_code, "pip uninstall onnxruntime onnxruntime-gpu" in done.stdout) == (1, True)


def test_it_agrees_with_what_asking_for_cuda_does(cli, bundles):
    assert cli("doctor").exit_code == 0
    if harness.diagnose()[-1].state == "ok":
        assert harness.load(bundles / "matcher", device="cuda").provider == "CUDAExecutionProvider"
    else:
        with pytest.raises(harness.UsageError, match="CUDA cannot be used"):
            harness.load(bundles / "matcher", device="cuda")
