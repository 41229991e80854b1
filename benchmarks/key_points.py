"""The time and memory of `harness keypoints`, and how often a user's points are matched across the sides.

python benchmarks/key_points.py sides
python benchmarks/key_points.py 1000 10000
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
from harness.kinds.stance.corpora.argkp import ARGKP, read_argkp
from harness.storage.downloads import data_folder

CORPUS = read_argkp(ARGKP.locate(data_folder(None)))


def wrong_sides() -> None:
    """On the test topics. Neither the arguments nor the points come with their stance."""
    arguments, points = CORPUS["test"].arguments.values(), CORPUS["test"].key_points
    rows = harness.keypoints(
        [{"text": argument.text, "topic": argument.topic} for argument in arguments],
        points=[{"id": id_, "text": point.text, "topic": point.topic} for id_, point in points.items()],
        count=0,
    )
    wrong = [
        points[row["points"][0]["id"]].stance != argument.stance
        for row, argument in zip(rows, arguments, strict=True)
        if row["points"]
    ]
    print(
        f"{sum(wrong)} of {len(wrong)} best matches are on the wrong side. There are {len(rows)} arguments."
    )


def timed(count: int) -> None:
    """All on one claim: a dev topic's arguments, each made distinct by a numbered signature."""
    topic = next(iter(CORPUS["dev"].arguments.values())).topic
    texts = [argument.text for argument in CORPUS["dev"].arguments.values() if argument.topic == topic]
    drawn = random.Random(0).choices(texts, k=count)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "comments.csv")).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(
                [["text"], *([f"{t.rstrip('. ')} ({n})"] for n, t in enumerate(drawn))]
            )
        command = [Path(sys.executable).with_name("harness"), "keypoints", path, "--topic", topic]
        started = time.perf_counter()
        process = subprocess.Popen([*command, "--keep-shared", "--output", path.with_suffix(".html")])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("The command failed.")
        print(f"{count:,} comments: {time.perf_counter() - started:.0f} s, {usage.ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    for word in sys.argv[1:]:
        wrong_sides() if word == "sides" else timed(int(word))
