"""A run is reused exactly if nothing that it depends on has changed."""

from pathlib import Path

import numpy as np
import pytest

from harness.storage.hashing import named_content, value_digest

BY_A_LIST = """
    from pathlib import Path

    class Listed(harness.System):
        words: str = "lists/words.txt"

        def build(self, context):
            return self

        def score(self, pairs):
            words = Path("lists/words.txt").read_text().split()
            return [sum(word in pair.first + pair.second for word in words) / 2 for pair in pairs]

    @harness.hookimpl
    def register_systems(register):
        register("listed", Listed())
"""


@pytest.mark.slow
@pytest.mark.parametrize("words", [None, "lists", "other.txt, lists/words.txt"])
def test_an_edited_file_that_a_setting_names_runs_again_and_a_cached_run_says_so(cli, plugin_file, words):
    Path("lists").mkdir()
    command = ["run", "--plugins", plugin_file(BY_A_LIST), "--task", "sample"]
    command += ["--set", f"listed.words={words}"] if words else []

    def run(listed, *options):
        Path("lists/words.txt").write_text(listed)
        done = cli(*command, *options)
        assert ("Reusing the cached run" in done.stderr) != ("Running listed" in done.stderr)
        return "Reusing" in done.stderr, done.stdout

    (_, first), again, (is_reused, edited) = run("the"), run("the"), run("and")
    assert again == (True, first)
    assert (is_reused, edited == first) == (False, False)
    assert run("and", "--fresh") == (False, edited)


def test_a_text_that_is_no_path_names_nothing():
    assert [*named_content({"a": ["", "/", ".", "..", "~", "\0x", "x" * 5000, 1, None]})] == []


class Example:
    def __init__(self, middle):
        self.numbers = np.r_[np.zeros(2000), middle, np.zeros(2000)]


def test_examples_are_told_apart_by_value_and_not_by_how_they_print():
    one, same, other = Example(1), Example(1), Example(2)
    assert repr(one.numbers) == repr(other.numbers)
    assert value_digest([one]) == value_digest([same]) != value_digest([other])
    assert value_digest(opaque := [(n for n in [1])]) != value_digest(opaque)
