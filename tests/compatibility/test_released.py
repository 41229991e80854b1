"""What has been released keeps working. Add a file for each release, and never edit an old one."""

import runpy
from pathlib import Path

import pytest

import harness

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
