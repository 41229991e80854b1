import json
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, create_model

import harness
from harness.api.secrets import public_settings, secret_settings
from harness.api.systems import configured, shipped_calibration
from harness.engine.context import Environment
from harness.engine.packing import PackedSystem
from harness.engine.registry import Registry
from harness.engine.selection import one_system

SECRETS = {"login": "hush-1", "api_key": "hush-2", "token": "hush-3"}


@pytest.fixture
def hosted(plugin_file):
    return plugin_file(
        """
        from harness_plugins import Pooled

        class Hosted(Pooled):
            login: harness.Secret | None = None
            api_key: str = ""
            token: str | None = None
            headers: dict[str, str] = {"Authorization": "hush-default", "Accept": "json"}

            def build(self, context):
                assert self.login.get_secret_value()[:4] == self.api_key[:4] == self.token[:4] == "hush"
                context.record("service", "hosted", {"api_key": self.api_key, "region": "north"})
                return super().build(context)

            def train(self, context, train, dev, folder):
                (folder / "weights").touch()

        @harness.hookimpl
        def register_systems(register):
            register("hosted", Hosted())
        """
    )


def test_a_secret_reaches_its_system_and_no_file_or_message(cli, hosted, tiny_bert, empty_cache, tmp_path):
    given = [f"--set=hosted.{key}={value}" for key, value in (SECRETS | {"model": tiny_bert}).items()]
    commands = [
        ("run", "--plugins", hosted, "--task", "sample", *given),
        ("train", hosted, "--task", "sample", "--out", "trained", *given),
        ("export", hosted, "--task", "sample", "--out", "bundle", *given),
        ("leaderboard",),
        ("report",),
    ]
    for command in commands:
        result = cli(*command)
        assert (result.exit_code, "hush" in result.output) == (0, False)
    written = [file for file in tmp_path.rglob("*") if file.is_file() and "my_idea" not in file.name]
    assert {"report.html", "bundle.json", "harness.json", "facts.json"} <= {file.name for file in written}
    assert [file for file in written if b"hush" in file.read_bytes()] == []
    (entry,) = harness.read_leaderboard().tasks["sample"].entries
    assert (entry.changed_settings, entry.settings["headers"]) == (["model"], {"Accept": "json"})
    assert '--set hosted.login="$LOGIN" --set hosted.api_key="$API_KEY"' in entry.command

    again = cli(*commands[0], "--set=hosted.api_key=hush-new", "--set=hosted.login=hush-new")
    assert ("hosted.api_key holds a secret" in again.stderr, "Running" in again.stderr) == (True, False)
    assert [later.id for later in harness.read_leaderboard().tasks["sample"].entries] == [entry.id]


def test_the_list_of_plugins_hides_a_default_that_is_secret(cli, hosted, install):
    install("hosted-plugin", "[harness]\nhosted = my_idea")
    listed = cli("plugins", "--filter", "hosted").output + cli("plugins", "--format", "json").output
    assert ("headers=(secret)" in listed, "hush" in listed) == (True, False)


def test_a_worker_gets_the_secrets_and_no_copy_of_a_file_that_one_names(hosted, empty_cache):
    Path("hush-2").write_text("a private key")
    settings = {"hosted": SECRETS | {"headers": {"X-Api-Key": "hush-4"}}}
    choice = one_system(registry := Registry(), hosted, settings)
    arrived, _ = PackedSystem.of(choice, Environment.create(registry, None, "cpu", "fp32"), "cpu").opened()
    assert dict(arrived.system) == dict(choice.system)
    assert [*empty_cache.rglob("hush*")] == []


@pytest.mark.parametrize(
    "name",
    ["api_key", "apiKey", "OPENAI_API_KEY", "apikey", "token", "hf_token", "client_secret", "password"],
)
def test_a_text_with_such_a_name_is_a_secret(name):
    settings = create_model("Settings", **{name: (str, "hush")})()
    assert (public_settings(settings), secret_settings(settings)) == ({}, {name: "hush"})


def test_settings_that_change_results_are_no_secrets():
    class Settings(BaseModel):
        max_tokens: int = 8
        per_token: bool = True
        pad_token: str = "[PAD]"
        token: Literal["first", "last"] | None = "first"
        tokenizer: str = "words"
        sort_key: str = "length"

    assert public_settings(Settings()) == Settings().model_dump()


def test_secrets_are_found_at_any_depth():
    class Service(BaseModel):
        url: str = "here"
        password: str = "hush"

    class Settings(BaseModel):
        services: dict[int, list[Service]] = {1: [Service()]}
        logins: tuple[harness.Secret, ...] = (harness.Secret("hush"),)

    assert json.dumps(public_settings(Settings())) == '{"services": {"1": [{"url": "here"}]}, "logins": []}'


def test_a_secret_does_not_cost_a_system_its_shipped_threshold():
    class Keyed(harness.System):
        api_key: str = ""
        power: int = 1

        def build(self, context): ...

    Keyed.calibration = calibration = object()
    assert shipped_calibration(configured("keyed", Keyed(), {"api_key": "hush"})) is calibration
    assert shipped_calibration(configured("keyed", Keyed(), {"power": 2})) is None
