"""Nothing here is timed: the systems move a clock of the test's own."""

import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.stats import binom

import harness
from harness.commands import bench
from harness.engine.unseen import SENTENCES, unseen_texts

REMEMBERS = """
    import json, pathlib

    class Scorer:
        def __init__(self, context):
            self.context = context

        def score(self, pairs):
            texts = [text for pair in pairs for text in (pair.first, pair.second)]
            self.context.stored("slow", texts, self.work)
            return [0.5] * len(pairs)

        def work(self, texts):
            with open("worked.txt", "a") as file:
                file.writelines(text + "\\n" for text in texts)
            return [0] * len(texts)

    class Remembers(harness.System):
        def build(self, context):
            return Scorer(context)

    @harness.hookimpl
    def register_systems(register):
        register("remembers", Remembers())
"""


def worked():
    return Path("worked.txt").read_text().splitlines() if Path("worked.txt").exists() else []


@pytest.fixture
def remembers(plugin_file, monkeypatch):
    """It takes 34 ms for a text that is not in its store on disk."""
    monkeypatch.setattr(bench, "time", SimpleNamespace(perf_counter=lambda: 0.034 * len(worked())))
    return plugin_file(REMEMBERS)


def test_a_system_that_remembers_its_texts_is_timed_on_new_ones_in_every_run(cli, remembers):
    for _ in range(2):
        figures = json.loads(cli("bench", remembers, "--format", "json", "--seconds", 1, "--batch", 4).stdout)
        latency = figures["latency_ms"]
        assert [latency["median"], latency["p95"], *latency["median_interval"]] == pytest.approx([68] * 4)
        assert figures["items_per_second"] == pytest.approx(1000 / 68)
    assert (
        "median 68 (68 to 68), 95th percentile 68, over 20" in cli("bench", remembers, "--seconds", 0).stdout
    )


def test_the_inputs_are_made_from_a_users_own_sentences(cli, remembers):
    words = "we all know that this old road has been far too narrow for many years"
    Path("own.csv").write_text(f'id,text\n1,"Well, {words}."\n2,No.\n3,\n')
    assert cli("bench", remembers, "--sentences", "own.csv", "--seconds", 0, "--batch", 2).exit_code == 0
    assert {tuple(sorted(text.split())) for text in worked()} == {tuple(sorted(f"Well, {words}.".split()))}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--format xml", "Unknown format"),
        ("--batch 0", "--batch takes"),
        ("--seconds nan", "--seconds takes"),
        ("--columns text", "none is named"),
        ("--sentences short.txt", "these texts have too few"),
    ],
)
def test_what_cannot_be_timed_is_refused(cli, remembers, options, cause):
    Path("short.txt").write_text("Tax it now.\nNo.\n")
    refused = cli("bench", remembers, *options.split())
    assert (refused.exit_code, cause in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    "name", ["matcher", "tagger", "batch_parser", "stance_classifier", "point_matcher", "cross_encoder"]
)
def test_a_bundle_of_each_kind(bundles, name):
    figures = harness.bench(bundles / name, seconds=0, batch=2, device="cpu")
    assert figures["kind"] == harness.load(bundles / name).kind
    assert (figures["provider"], figures["latency_ms"]["rounds"]) == ("CPUExecutionProvider", 20)


def test_systems_without_graphs_and_a_kind_of_a_plugins_own(concession, plugin_file):
    assert harness.bench("tfidf", seconds=0)["words_per_item"] == 44
    assert harness.bench("previous", seconds=0)["words_per_item"] == 111
    Path(concession).write_text(Path(concession).read_text().replace('register("many_cues", Cues())', ""))
    assert harness.bench(concession, seconds=0)["kind"] == "concession"


def test_a_system_that_skips_items_gets_no_figure(concession):
    code = Path(concession).read_text().replace('register("many_cues", Cues())', "")
    Path(concession).write_text(code.replace("detector.detect(texts))", "detector.detect(texts[:1]))"))
    with pytest.raises(harness.HarnessError, match="1 results for 32 items"):
        harness.bench(concession, seconds=0)


def test_a_system_that_learns_is_fitted_first(plugin_file):
    learns = REMEMBERS.replace("self.context = context", "self.later = context").replace(
        "def work(", "def fit(self, train, dev):\n            self.context = self.later\n\n        def work("
    )
    assert harness.bench(plugin_file(learns), seconds=0, batch=1)["system"] == "remembers"


def test_unseen_texts_keep_their_words_and_their_punctuation_in_place():
    texts = [*islice(unseen_texts(SENTENCES), 2000)]
    assert len({*texts, *SENTENCES}) == 2000 + len(SENTENCES)
    for text, model in zip(texts, SENTENCES * 200, strict=True):
        assert sorted(text.split()) == sorted(model.split())
        assert text.split()[0] == model.split()[0]
        assert text.split()[-1] == model.split()[-1]


def test_the_medians_interval_holds_it_95_times_in_100_and_little_more():
    for count in range(6, 400):
        low, _ = bench.latency_figures([n / 1000 for n in range(count)])["median_interval"]
        misses = [2 * binom.cdf(round(low) + step, count, 0.5) for step in (0, 2)]
        assert misses[0] <= 0.051 < misses[1]


def users_tests(code, *options):
    Path("test_own.py").write_text(code)
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "test_own.py", *options]
    # Otherwise it would take itself for one of this run's workers, and time nothing.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_the_fixture_works_in_a_users_own_repository(plugin_file):
    code = f"""def test_it(harness_benchmark):
        assert harness_benchmark({plugin_file(REMEMBERS)!r}, rounds=7).keys() >= {{"median", "p95"}}"""
    assert users_tests(code, "--benchmark-json", "saved.json").returncode == 0
    (saved,) = json.loads(Path("saved.json").read_bytes())["benchmarks"]
    assert (saved["stats"]["rounds"], saved["extra_info"]["system"]) == (7, "remembers")
    assert len(worked()) == 2 * (1 + 7)
    assert users_tests(code, "--benchmark-disable").returncode == 0
    assert "pip install pytest-benchmark" in users_tests(code, "-p", "no:benchmark").stdout


def test_a_test_run_that_does_not_use_the_fixture_imports_nothing_for_it():
    code = """import sys\ndef test_it():
        assert "harness_pytest" in sys.modules and not {"harness", "numpy"} & set(sys.modules)"""
    assert users_tests(code, "-p", "no:hypothesispytest").returncode == 0
