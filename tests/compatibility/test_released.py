"""What has been released keeps working. Add a file for each release, and never edit an old one."""

import json
import runpy
from pathlib import Path

import pytest

import harness
from harness.api.calibration import SeenData
from harness_plugins.bart import saved as bart
from harness_plugins.structure.learning import saved as parser
from harness_plugins.tagger import saved as tagger

FOLDER = Path(__file__).parent
REQUIRED = " is required"


@pytest.mark.parametrize("release", sorted(FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_every_released_name_argument_flag_and_route_is_still_there(release):
    released = set(release.read_text().splitlines())
    present = runpy.run_path(str(FOLDER / "surface.py"))["surface"]()
    assert sorted(line for line in released - present if not line.endswith(REQUIRED)) == []

    def owner(line):
        return line.rpartition(" --" if line.startswith("$") else "(")[0]

    newly_required = [line for line in present - released if line.endswith(REQUIRED)]
    assert sorted(line for line in newly_required if owner(line) in released) == []


def test_trained_folders_are_still_read_with_read_config(fixtures):
    trained = fixtures / "trained-v1"
    for name, module in {"tagger": tagger, "bart": bart}.items():
        stored = json.loads((trained / name / f"{name}.json").read_bytes())
        assert module.read_config(trained / name).model_dump() == stored
    assert parser.read_config(trained / "plba_fast", "plba_fast").system == "plba_fast"
    with pytest.raises(harness.LoadError, match="not a svm_strict"):
        parser.read_config(trained / "plba_fast", "svm_strict")


@pytest.mark.slow
def test_the_first_example_plugin_still_works(fixtures, install, monkeypatch, cdcp_data):
    install("harness-example", "[harness]\nexample = harness_example")
    monkeypatch.syspath_prepend(fixtures / "example-v1")
    harness.assert_plugin("harness-example")
    for system, task, data in (("example", "sample", None), ("first_is_claim", "cdcp", cdcp_data)):
        (board,) = harness.run(system, task=task, data=data).tasks.values()
        assert [entry.system for entry in board.entries] == [system]
    settings = {"bert_mean": {"encoder": "trigrams"}}
    bundle = harness.load(harness.export("bert_mean", out="bundle", task="sample", settings=settings))
    assert bundle.score([("Tax it.", "Tax it.")]) == pytest.approx([1], abs=1e-4)


def test_a_system_made_with_a_runners_constructor_scores_as_aspect_does(tiny_bert, plugin_file):
    file = plugin_file(
        f"""
        class LayerMatch(harness.System):
            def build(self, context):
                encoder = context.encoder("transformer", {tiny_bert!r}, layer=2)
                return harness.Matcher({{}}, {{}}, None, encoders=[encoder])

        @harness.hookimpl
        def register_systems(register):
            register("layer_match", LayerMatch())
        """
    )
    settings = {"aspect": {"encoder": "transformer", "models": tiny_bert}}
    first, second = harness.run([file, "aspect"], task="sample", settings=settings).tasks["sample"].entries
    assert first.metrics == pytest.approx(second.metrics)


def test_a_deprecated_name_warns_and_still_works(bundles):
    seen = SeenData(source="mine", items=1, hashes=["abc"])
    (runner := harness.load(bundles / "embedder")).trained_on = [seen]
    blueprint = harness.Blueprint(runner="embedder", models={}, trained_on=[seen])
    for use, expected in (
        (blueprint.exposures, [seen]),
        (lambda: runner.marks, {"abc"}),
        (lambda: seen.marks, ["abc"]),
    ):
        with pytest.deprecated_call(match="Use"):
            assert use() == expected
