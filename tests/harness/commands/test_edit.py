import csv
import io
import json
import shutil
from pathlib import Path

import pytest

import harness

LABEL = "=50% | <b>_x_ & \\input{y}"


@pytest.fixture
def folders(overlap):
    harness.run("random", task="sample", seeds=[0, 1], out="here", name=LABEL)
    harness.run([overlap, "tfidf"], task="sample", out="there")


def entries(folder):
    return harness.read_leaderboard(folder).tasks["sample"].entries


def standing(folder):
    return [(entry.id, entry.metrics, entry.intervals, entry.tied_with_best) for entry in entries(folder)]


@pytest.mark.slow
def test_merging_and_removing_equal_running_in_one_place(folders, overlap, cli):
    harness.run("random", task="sample", seeds=[0, 1], out="whole")
    harness.run([overlap, "tfidf"], task="sample", out="whole")
    before = standing("there")
    assert cli("leaderboard", "here", "--merge", "there", "--merge", "there").exit_code == 0
    shutil.rmtree("there")
    assert standing("here") == standing("whole")
    assert cli("leaderboard", "here", "--remove", LABEL).exit_code == 0
    assert standing("here") == before
    assert {*Path("here").glob("*/*")} == {Path("here", entry.predictions) for entry in entries("here")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpus_fingerprint": "other"}, "another corpus"),
        ({"predictions": "../x.jsonl"}, "are not in there"),
    ],
)
def test_a_merge_that_cannot_be_whole_changes_nothing(folders, change, message):
    board = json.loads((path := Path("there/leaderboard.json")).read_text())
    board["tasks"]["sample"]["entries"][-1] |= change
    path.write_text(json.dumps(board))
    Path("x.jsonl").write_text("mine")
    before = {path: path.read_bytes() for path in Path("here").rglob("*.json*")}
    with pytest.raises(harness.UsageError, match=message):
        harness.merge_results(["there"], out="here")
    assert {path: path.read_bytes() for path in Path("here").rglob("*.json*")} == before
    harness.remove_entries(["overlap", "tfidf"], out="there")
    assert Path("x.jsonl").exists()


def test_each_format_has_the_spread_and_keeps_text_as_text(folders, cli):
    (entry,) = entries("here")
    mean, spread = f"{entry.metrics['f_mean']:.2f}", f"{entry.spread['f_mean']:.2f}"
    harness.merge_results(["there"], out="here")
    shown = {
        name: cli("leaderboard", "here", "--format", name, "--select", "random").stdout
        for name in ("markdown", "latex", "csv")
    }
    assert rf"(=50% \| \<b\>\_x\_ \& \\input{{y}}, seeds 0,1) | {mean} ± {spread} |" in shown["markdown"]
    assert r"\_x\_ \& \textbackslash{}input\{y\}" in shown["latex"]
    assert rf"{{{mean}}}{{\scriptsize\ $\pm$\,{spread}}}" in shown["latex"].replace(r"\rlap{$^*$}", "")
    (row,) = csv.DictReader(io.StringIO(shown["csv"]))
    assert (row["label"], float(row["f_mean_spread"])) == (f"'{LABEL}", entry.spread["f_mean"])


def test_a_paper_s_table_cites_and_marks():
    table = harness.format_leaderboard(
        Path(__file__).parents[3] / "benchmarks" / "results", "latex", task="cdcp"
    )
    assert all(
        words in table
        for words in (
            "Transition-based (Bao et al. 2021)",
            r"plba\textsuperscript{s,r}",
            "less time than in its paper",
        )
    )


def test_published_notes_and_a_metric_with_a_facts_name_are_kept():
    results = Path(__file__).parents[3] / "benchmarks" / "results"
    board = harness.read_leaderboard(results).tasks["compression"]
    ours, *_, theirs = csv.DictReader(
        io.StringIO(harness.format_leaderboard(results, "csv", task="compression"))
    )
    assert (ours["precision"], float(ours["metric_precision"])) == (
        "fp32",
        board.entries[0].metrics["precision"],
    )
    assert theirs["note"] == board.published[-1].note
    assert theirs["note"] in harness.format_leaderboard(results, task="compression")


def test_a_merge_keeps_a_label_and_says_what_it_replaces(folders, caplog):
    board = json.loads((path := Path("here/leaderboard.json")).read_text())
    newer = shutil.copytree("here", Path("newer"))
    (entry,) = board["tasks"]["sample"]["entries"]
    (newer / entry["predictions"]).rename(newer / "other.jsonl")
    entry |= {"label": None, "created": "2999", "predictions": "other.jsonl"}
    (newer / path.name).write_text(json.dumps(board))
    harness.merge_results([newer], out="here")
    assert [(entry.label, entry.created) for entry in entries("here")] == [(LABEL, "2999")]
    assert "other results for random" in caplog.text
