"""`harness fetch` and `harness cache`."""

import pytest

import harness


@pytest.mark.slow
def test_what_was_fetched_is_listed_by_name_and_is_not_exported_again(
    empty_cache, fixtures, monkeypatch, cli
):
    monkeypatch.chdir(fixtures / "trained-v1")
    assert cli("fetch", "./stance_small").exit_code == 0
    assert "entailment, with stance_small" in cli("cache").stdout
    graphs = [*(empty_cache / "graphs").iterdir()]
    assert (
        harness.stance(["simply shops"], topic="shops should pay", system="./stance_small")[0]["stance"]
        == "con"
    )
    assert [*(empty_cache / "graphs").iterdir()] == graphs


def test_pruning_keeps_what_cannot_be_made_again(empty_cache, cli):
    kept, pruned = ["models", "texts", "checkpoints", "corpora", "unknown"], ["graphs", "answers", "runs"]
    for part in kept + pruned:
        (empty_cache / part / "entry").mkdir(parents=True)
        (empty_cache / part / "entry" / "file").write_bytes(b"12345")
    assert {part.bytes for part in harness.list_cache()} == {5}
    assert cli("cache", "--prune").exit_code == 0
    assert {part.folder.name for part in harness.list_cache() if part.bytes} == {*kept}
