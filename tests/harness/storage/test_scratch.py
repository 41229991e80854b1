import ast
import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.storage.atomic import new_file, write_atomically
from harness.storage.cache import cached_folder
from harness.storage.scratch import scratch_folder

KILLED = """
import os, pathlib
from harness.storage import atomic, cache, scratch

out = pathlib.Path("out")
with atomic.new_file(out / "a.csv"), atomic.new_folder(out / "bundle"), scratch.scratch_folder():
    cache.cached_folder("runs", "one", lambda folder: os._exit(9))
"""


def test_what_a_killed_process_left_is_cleared_by_the_next(empty_cache, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", None)
    places = [Path("out"), temporary, empty_cache / "runs"]
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == 9
    assert all(any(place.glob(".*")) for place in places)
    write_atomically(Path("out/b.csv"), "b")
    cached_folder("runs", "another", lambda _: None)
    with scratch_folder():
        pass
    assert [path for place in places for path in place.glob(".*")] == []


def test_work_in_progress_is_no_leftover(tmp_path):
    with new_file(tmp_path / "slow.csv") as file:
        file.write("all of it")
        write_atomically(tmp_path / (250 * "n"), "")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["", "all of it"]


def test_a_drive_without_locks_can_be_written(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    test_work_in_progress_is_no_leftover(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("package", ["harness", "plugins", "exports"])
def test_no_text_file_is_opened_in_the_locales_encoding(package):
    def lacks_encoding(call):
        name = getattr(call.func, "attr", getattr(call.func, "id", None))
        owner = ast.unparse(getattr(call.func, "value", call.func))
        modes = [word.value for word in call.args if isinstance(word, ast.Constant)]
        is_binary = any("b" in str(mode) for mode in modes) or owner in ("os", "archive", "gzip")
        has_encoding = any(word.arg == "encoding" for word in call.keywords) or "utf-8" in modes
        is_ours = ast.unparse(call.func) == "read_text"
        return name in ("open", "read_text", "write_text") and not (is_binary or has_encoding or is_ours)

    files = sorted((Path(harness.__file__).parents[1] / package).rglob("*.py"))
    calls = [(file, node) for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    assert calls
    assert [f"{f}:{n.lineno}" for f, n in calls if isinstance(n, ast.Call) and lacks_encoding(n)] == []
