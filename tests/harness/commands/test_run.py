from pathlib import Path

import pytest

import harness
from harness.engine.memo import Memo

SYSTEMS = """
    from pathlib import Path

    class Noise(harness.System):
        fault: str | None = None

        def build(self, context):
            return Scorer(self.fault, context.seed)

    class Scorer:
        def __init__(self, fault, seed):
            self.fault, self.seed = fault, seed

        def score(self, pairs):
            with Path("calls").open("a") as calls:
                calls.write("x")
            if self.fault == "raise":
                raise ZeroDivisionError
            scores = np.random.default_rng(self.seed).random(len(pairs) - (self.fault == "short"))
            return scores * np.nan if self.fault == "nan" else scores

    @harness.hookimpl
    def register_systems(register):
        register("noise", Noise())
"""


def entries():
    return harness.read_leaderboard().tasks["sample"].entries


def test_a_finished_run_is_reused_unless_fresh_or_damaged(plugin_file, empty_cache):
    file = plugin_file(SYSTEMS)

    def calls_after(**options):
        harness.run(file, task="sample", **options)
        return len(Path("calls").read_text())

    assert (calls_after(), calls_after(), calls_after(fresh=True)) == (1, 1, 2)
    before = entries()[0].metrics
    (cached,) = empty_cache.glob("runs/*/predictions.jsonl")
    cached.write_text(cached.read_text().replace('"score": 0.', '"score": 0.0'))
    assert calls_after() == 3
    assert [entry.metrics for entry in entries()] == [before]


def test_other_settings_make_another_entry_and_entries_are_ranked(overlap):
    for power in (1, 8, 1):
        harness.run(overlap, task="sample", settings={"overlap": {"power": power}})
    scores = [entry.metrics["f_mean"] for entry in entries()]
    assert len(scores) == 2
    assert scores[0] > scores[1]


def test_metrics_are_the_mean_over_seeds_and_come_from_the_saved_predictions(plugin_file):
    harness.run(plugin_file(SYSTEMS), task="sample", seeds=[0, 1])
    (entry,) = entries()
    again = harness.rescore(Path("results") / entry.predictions, task="sample")
    first, second = (again[seed].metrics["auc"] for seed in (0, 1))
    assert first != second
    assert entry.metrics["auc"] == pytest.approx((first + second) / 2)
    assert entry.spread["auc"] == pytest.approx(abs(first - second) / 2**0.5)


@pytest.mark.parametrize(
    ("fault", "message"), [("raise", "ZeroDivision"), ("nan", "NaN"), ("short", "shape")]
)
def test_a_failing_system_gets_no_score_and_the_others_finish(cli, plugin_file, overlap, fault, message):
    plugins = f"{plugin_file(SYSTEMS)},{overlap}"
    result = cli("run", "--plugins", plugins, "--task", "sample", "--set", f"noise.fault={fault}")
    assert result.exit_code == 1
    assert "noise failed" in result.stderr
    assert message in result.stderr
    assert [entry.system for entry in entries()] == ["overlap"]


def test_training_never_overwrites_a_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(harness.UsageError, match="already exists"):
        harness.train("tagger", out=tmp_path)


def test_the_memo_forgets_the_least_recently_used_text():
    memo, computed = Memo(max_bytes=2), []

    def compute(texts):
        computed.extend(texts)
        return [text.upper() for text in texts]

    for texts in ("aba", "ac", "ab"):
        assert memo.per_text("key", list(texts), compute, size=len) == list(texts.upper())
    assert computed == ["a", "b", "c", "b"]
