import shutil

import pytest

import harness


def test_it_trains_bart_once_and_sets_ours_beside_the_paper(
    cli, empty_cache, ukp_data, compression_data, tiny_bert, tiny_bart
):
    shutil.copytree(compression_data, ukp_data, dirs_exist_ok=True)
    words = ["reproduce", "reweighting", "--data", ukp_data]
    for system in ("bert_mean", "reweighted_bart", "compressed_only_bart"):
        words += ["--set", f"{system}.model={tiny_bert}"]
    first = cli(*words, "--set", f"bart.base_model={tiny_bart}", "--set", "bart.tuned_layers=1")
    assert (first.exit_code, "most of it to train bart" in first.stderr) == (0, True)
    (board,) = harness.read_leaderboard().tasks.values()
    assert all(f"{entry.metrics['f_mean']:.2f}" in first.stdout for entry in board.entries)
    assert all(shown in first.stdout for shown in ("65.64", "61.00", "67.18", "200,000"))
    again = cli(*words)
    assert (again.stdout, "to train" in again.stderr) == (first.stdout, False)


def test_an_estimate_runs_nothing(tmp_path):
    short, full = (harness.reproduce("plba", preset=p, estimate_only=True) for p in ("default", "paper"))
    assert (short.minutes < full.minutes, short.rows, list(tmp_path.iterdir())) == (True, [], [])
    with pytest.raises(harness.UsageError, match="Did you mean 'reweighting'"):
        harness.reproduce("reweighted")
