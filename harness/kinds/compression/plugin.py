"""Announces the kind and its task."""

from collections.abc import Callable
from pathlib import Path

from harness.api.hooks import hookimpl
from harness.api.tasks import Task, leaderboard_name
from harness.engine.published import COMPRESSION_FIGURES
from harness.kinds.compression import google
from harness.kinds.compression.task import CompressionTask

_OFFICIAL = "122445f0e87ca1ff2e21ab2ad659dcda1b0934ccc9c4b06cc8eebccf2cc08169"


def compression(data: Path | None) -> Task:
    """Sentence compression on the Google corpus."""
    test = google.read_test(folder := google.GOOGLE.locate(data))
    name = leaderboard_name("compression", google.fingerprint(test), _OFFICIAL, folder)
    return CompressionTask(name, folder, test, COMPRESSION_FIGURES if name == "compression" else ())


@hookimpl
def register_tasks(register: Callable[[str, Callable[..., Task]], None]) -> None:
    register("compression", compression)
