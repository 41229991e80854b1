"""The program as a real process, when the machine or the user stops it."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import harness

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="It uses /dev/full, signals and sh"),
]

PROGRAM = f"{shlex.quote(sys.executable)} -m harness_launcher"
CTRL_C = "import os, signal, time; os.kill(os.getpid(), signal.SIGINT); time.sleep(60)"


def shell(command, before="", **variables):
    """The exit status, and what was said apart from progress."""
    done = subprocess.run(
        f"{before} exec {PROGRAM} {command}",
        shell=True,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        # If the tests run in the background, Ctrl-C is ignored, and a child would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    usual = ("ONNX Runtime runs", "Running ", "Read", "Saved in", "Training")
    return done.returncode, [line for line in done.stderr.splitlines() if not line.startswith(usual)]


@pytest.mark.parametrize("command", ["--help", "leaderboard"])
@pytest.mark.parametrize(("redirection", "cause"), [("> /dev/full", "No space left"), (">&-", "is closed")])
def test_an_output_that_cannot_be_written_gives_one_message(overlap, command, redirection, cause):
    harness.run(overlap, task="sample")
    status, (message,) = shell(f"{command} {redirection}")
    assert (status, cause in message) == (2, True)


def test_a_command_that_prints_nothing_needs_no_streams(overlap):
    harness.run(overlap, task="sample")
    assert shell("report <&- >&- 2>&-") == (0, [])
    assert Path("results/report.html").read_text().lower().startswith("<!doctype")


def test_a_full_disk_stops_a_run_with_one_message_that_blames_no_system(overlap, empty_cache):
    status, (message,) = shell(f"run --task sample --plugins {overlap},random", "ulimit -f 2;")
    assert (status, message.startswith(f"error: {empty_cache}"), "overlap" in message) == (2, True, False)
    assert [*empty_cache.rglob(".*")] == []


def test_a_full_disk_is_found_behind_a_librarys_own_error(cli, plugin_file):
    system = plugin_file(
        """
        class Saving(harness.System):
            def build(self, context):
                try:
                    raise RuntimeError("I/O error: No space left on device (os error 28)")
                except RuntimeError as error:
                    raise harness.LoadError("The model cannot be loaded.") from error

        @harness.hookimpl
        def register_systems(register):
            register("saving", Saving())
        """
    )
    result = cli("run", "--task", "sample", "--plugins", system)
    assert (result.exit_code, result.stderr.count("error:")) == (2, 1)
    assert result.stderr.endswith("could not be written: No space left on device.\n")


def test_ctrl_c_during_start_up_gives_one_message(tmp_path):
    Path("pluggy.py").write_text(CTRL_C)
    assert shell("plugins", PYTHONPATH=str(tmp_path)) == (130, ["Interrupted."])


@pytest.mark.parametrize("step", [CTRL_C, "import library"])
def test_ctrl_c_blames_no_system_and_leaves_nothing(plugin_file, tmp_path, step):
    Path("library.py").write_text(f"try:\n  {CTRL_C}\nexcept BaseException:\n  raise ImportError from None")
    system = plugin_file(
        f"""
        class Learner(harness.System):
            model: str | None = None

            def build(self, context): ...

            def train(self, context, train, dev, folder):
                (folder / "weights").touch()
                {step}

        @harness.hookimpl
        def register_systems(register):
            register("learner", Learner())
        """
    )
    command = f"train {system} --task sample --out out/model"
    assert shell(command, PYTHONPATH=str(tmp_path)) == (130, ["Interrupted."])
    assert [*Path("out").iterdir()] == []


def test_a_label_outside_the_locale_is_saved_and_printed_as_utf8(overlap):
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    harness.run(overlap, task="sample", name="日本\udcff")
    assert shell("leaderboard --format markdown > shown", **ascii_locale) == (0, [])
    assert "日本\ufffd" in Path("shown").read_text(encoding="utf-8")


def test_control_characters_in_a_label_never_reach_the_terminal(cli, overlap):
    label = "x\x1b]0;title\x07\x1b[2J\x9b31m\rend"
    shown = [cli("run", "--plugins", f"{overlap},random", "--task", "sample", "--name", label)]
    shown += [cli("leaderboard", "--format", name) for name in ("table", "markdown", "csv", "latex")]
    shown += [cli("compare", "overlap", "random"), cli("compare", label, "random")]
    for result in shown:
        assert "title" in result.output
        assert set(result.output).isdisjoint("\x1b\x07\x9b\r")


@pytest.mark.parametrize("blocks", [1, 8])
def test_a_workbook_that_outgrows_the_disk_gives_one_message_and_leaves_the_old_one(by_words, blocks):
    Path("comments.csv").write_text("text\n" + "".join(f"We need parking on day {n}.\n" for n in range(500)))
    Path("report.xlsx").write_text("the old one")
    command = f"keypoints comments.csv --system {by_words} --no-cache --output report.xlsx"
    status, said = shell(command, before=f"ulimit -f {blocks};", PYTHONDONTWRITEBYTECODE="1")
    assert (status, Path("report.xlsx").read_text()) == (2, "the old one")
    assert "File too large" in said[-1]
    assert not [line for line in said if "Traceback" in line or "Exception" in line]
