"""What every test runs in. No test downloads a corpus. The other fixtures are in support/."""

import logging
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from harness.cli import app
from harness.storage.downloads import Source

pytest_plugins = [f"support.{name}" for name in ("corpora", "models", "plugin_files", "programs", "speed")]


def pytest_make_parametrize_id(val, argname):
    # Parallel workers must agree on every test's id, and an archive's bytes hold the time of day.
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    download = Source._download

    def loopback_only(source, path):
        if not source.url.startswith("http://127.0.0.1:"):
            raise ConnectionError
        return download(source, path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("COLUMNS", "160")
        patch.delenv("HARNESS_DATA", raising=False)
        patch.setattr(Source, "_download", loopback_only)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def cli():
    return lambda *words, input=None: CliRunner().invoke(
        app, [*map(str, words)], input, catch_exceptions=False
    )


@pytest.fixture
def interrupt(caplog):
    """A block in which the first log message that starts a certain way acts as Ctrl-C."""

    @contextmanager
    def at(start):
        class Interrupt(logging.Handler):
            def emit(self, record):
                if record.getMessage().startswith(start):
                    raise KeyboardInterrupt

        caplog.set_level(logging.INFO, "harness")
        logging.getLogger("harness").addHandler(handler := Interrupt())
        try:
            with pytest.raises(KeyboardInterrupt):
                yield
        finally:
            logging.getLogger("harness").removeHandler(handler)

    return at
