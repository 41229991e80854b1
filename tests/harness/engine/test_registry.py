import json
import re
import sys
import textwrap

import pytest

import harness

POOLER = """
    class Largest:
        def pool(self, vectors, weights):
            return vectors.{}(axis=0)

    @harness.hookimpl
    def register_poolers(register):
        register("{}", Largest)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a one-module package, as pip would."""
    monkeypatch.syspath_prepend(site := tmp_path / "site")

    def write(name, code):
        (info := site / f"{name}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[harness]\n{name} = {name}\n")
        (site / f"{name}.py").write_text("import harness\n" + textwrap.dedent(code))

    yield write
    for module in site.glob("*"):
        sys.modules.pop(module.stem, None)


def test_an_installed_package_is_listed_beside_the_built_ins(install, cli):
    install("outsider", POOLER.format("max", "largest"))
    short = cli("plugins").stdout
    assert ["pooler", "outsider", "largest"] in [line.split() for line in short.splitlines()]
    assert {plugin.name for plugin in harness.list_plugins()} <= {*re.findall(r"[\w-]+", short)}
    assert len(short.splitlines()) < 50
    for wanted, row in (
        ("outsider", "pooler largest outsider"),
        ("REweight", "system reweighted argument-harness"),
    ):
        described = cli("plugins", "--filter", wanted).stdout
        assert row.split() in [line.split()[:3] for line in described.splitlines()]
        assert "tfidf" not in described


def test_the_list_of_plugins_as_json_has_every_setting(cli):
    records = json.loads(cli("plugins", "--format", "json", "--filter", "stance").stdout)
    (small,) = [record for record in records if record["name"] == "stance_small"]
    assert (small["category"], small["kinds"], small["settings"]["epochs"]) == ("system", ["stance"], 1)
    assert "llm" in {record["name"] for record in records}
    assert len(json.loads(cli("plugins", "--format", "json").stdout)) == len(harness.list_plugins())
    for option, message in (("--format=xml", "Unknown format"), ("--filter=sbret", "Did you mean 'sbert'")):
        result = cli("plugins", option)
        assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import no_such_module", "no_such_module"),
        ("raise SystemExit(3)", "SystemExit"),
        ("@harness.hookimpl\ndef register_pooler(register): ...", "Did you mean 'register_poolers'"),
        ("@harness.hookimpl\ndef register_poolers(registry): ...", "registry"),
        ("@harness.hookimpl\ndef register_poolers(register): register('a/b', dict)", "a/b"),
        (POOLER.format("max", "mean"), "argument-harness has already taken"),
    ],
)
def test_a_faulty_package_is_named_and_the_rest_work(install, cli, code, reason):
    install("culprit", code)
    result = cli("plugins")
    assert result.exit_code == 0
    assert "culprit" in result.stderr
    assert reason in result.stderr
    assert "culprit" not in result.stdout
    assert "bert_mean" in result.stdout


def test_a_pooler_file_reaches_the_leaderboard_and_an_edit_takes_effect(plugin_file, tiny_bert):
    def run(reduction):
        file = plugin_file(POOLER.format(reduction, "largest"))
        harness.run(file, task="sample", settings={"largest": {"model": tiny_bert}})
        (entry,) = harness.read_leaderboard().tasks["sample"].entries
        return entry

    first, edited = run("max"), run("min")
    assert first.settings["pooler"] == "largest"
    assert edited.metrics != first.metrics


def test_a_broken_file_does_not_stop_the_other_systems(plugin_file, overlap, cli):
    result = cli("run", "--plugins", f"{plugin_file('def (')},{overlap}", "--task", "sample")
    assert result.exit_code == 1
    assert "my_idea.py is broken" in result.stderr
    assert [entry.system for entry in harness.read_leaderboard().tasks["sample"].entries] == ["overlap"]


def test_an_installed_structure_predictor_runs_by_its_name(install, cdcp_data):
    code = """
        from dataclasses import replace

        class Policies:
            def fit(self, train, dev): ...

            def predict(self, graphs):
                typed = [[replace(p, type="policy") for p in g.propositions] for g in graphs]
                return [replace(g, propositions=spans) for g, spans in zip(graphs, typed)]

        @harness.hookimpl
        def register_structure_predictors(register):
            register("policies", Policies)
    """
    install("parsers", code)
    (board,) = harness.run("policies", data=cdcp_data).tasks.values()
    assert board.entries[0].metrics["type_f1_policy"] > board.entries[0].metrics["type_f1_value"] == 0


TORCH_ENCODER = """
    from harness_plugins import TorchEncoder

    class Constant(TorchEncoder):
        def load(self):
            import runpy, pathlib, transformers
            network = runpy.run_path(pathlib.Path(__file__).parent / "parts" / "network.py")["network"]
            return network, transformers.AutoTokenizer.from_pretrained({!r})

    @harness.hookimpl
    def register_encoders(register):
        register("constant", Constant)
"""
NETWORK = """
import torch

class Network(torch.nn.Module):
    def forward(self, ids, mask):
        return ids[..., None].float() * 0 + {}

network = Network()
"""


def test_a_torch_encoder_is_exported_again_after_an_edit_anywhere_in_its_package(
    install, context_for, tiny_bert, tmp_path, caplog
):
    install("outsider", TORCH_ENCODER.format(tiny_bert))
    (parts := tmp_path / "site" / "outsider" / "parts").mkdir(parents=True)
    (tmp_path / "site" / "outsider.py").rename(parts.with_name("__init__.py"))
    caplog.set_level("INFO", "harness")
    for value in (1, 2, 2):
        (parts / "network.py").write_text(NETWORK.format(value))
        (tokens,) = context_for().encoder("constant").encode(["money"])
        assert set(tokens.vectors.flat) == {value}
    assert caplog.text.count("Exporting Constant") == 2
