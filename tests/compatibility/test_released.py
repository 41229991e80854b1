"""What has been released keeps working. Add a file for each release, and never edit an old one."""

import json
import runpy
from pathlib import Path

import pytest

import harness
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
