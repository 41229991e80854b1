from pathlib import Path

import pytest

import harness

FOLDER = Path(__file__).parent.parent / "benchmarks" / "results"
TASKS = harness.read_leaderboard(FOLDER).tasks


@pytest.mark.parametrize("task", TASKS)
def test_every_figure_follows_from_its_saved_predictions(task, real_data):
    for entry in TASKS[task].entries:
        scores = harness.rescore(FOLDER / entry.predictions, task=task, data=real_data)
        assert list(scores) == entry.seeds
        for run in entry.runs:
            assert {name: scores[run.seed].metrics[name] for name in run.metrics} == pytest.approx(
                run.metrics
            )
