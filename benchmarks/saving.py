"""The time to save one entry to a leaderboard of 200 on UKP ASPECT."""

import os
import tempfile
import time
from pathlib import Path

import harness
from harness.engine.registry import Registry
from harness.engine.tasks import load_task
from harness.results.leaderboard import editing, empty_board, save_entry
from harness.results.predictions import format_rows, read_rows
from harness.storage.downloads import data_folder

RESULTS = Path(__file__).parent / "results"
ENTRIES = 200


def main(folder: Path) -> None:
    os.environ["HARNESS_CACHE"] = str(folder / "cache")
    task = load_task(Registry(), "ukp", data_folder(None))
    best, *others = harness.read_leaderboard(RESULTS).tasks["ukp"].entries

    with editing(folder) as leaderboard:
        board = leaderboard.tasks["ukp"] = empty_board(task.info)
        for number in range(ENTRIES):
            entry, name = others[number % len(others)], f"{number}.jsonl"
            # The added field makes each file differ, so that no copy profits from another's cache entry.
            rows = read_rows(RESULTS / entry.predictions)
            (folder / name).write_text(format_rows({**row, "copy": number} for row in rows))
            board.entries.append(entry.model_copy(update={"id": str(number), "predictions": name}))

    def save(case: str, entry) -> None:
        rows, new = read_rows(RESULTS / entry.predictions), entry.model_copy(update={"intervals": {}})
        started, processor = time.perf_counter(), time.process_time()
        save_entry(folder, task.task, task.plugin.code_digest, task.info, new, rows)
        seconds, busy = time.perf_counter() - started, time.process_time() - processor
        print(f"{case}: {seconds:.1f} s, with {busy:.1f} s on the processor")

    save("With an empty cache", others[-1])
    save("An entry below the best", others[-2])
    save("A new best entry", best)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
