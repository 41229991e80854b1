"""Copies the shipped models' figures from the committed leaderboard to where the report reads them."""

import json
from pathlib import Path

import harness
from harness_plugins.entailment.accuracy import FILE

SHIPPED = (
    *("stance_small", "comment_stance", "stance_multilingual"),
    *("point_match", "comment_match", "match_multilingual"),
)


def measured() -> dict[str, dict[str, dict[str, float]]]:
    tasks = harness.read_leaderboard(Path(__file__).with_name("results")).tasks
    return {
        system: {
            task: {name: round(value, 2) for name, value in entry.metrics.items()}
            for task, board in tasks.items()
            for entry in board.entries
            if entry.system == system and entry.precision == "fp32" and not entry.changed_settings
        }
        for system in SHIPPED
    }


if __name__ == "__main__":
    FILE.write_text(json.dumps(measured(), indent=1, sort_keys=True) + "\n")
