"""The shipped models' figures, for the report. `python benchmarks/accuracy.py` copies them from our runs."""

import json
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")


def accuracy(*systems: str) -> dict[str, dict[str, float]]:
    """Metrics by task."""
    measured = json.loads(FILE.read_bytes())
    return {task: metrics for system in systems for task, metrics in measured.get(system, {}).items()}
