"""Peak memory of `score` and `cluster` on large files. Name a system, or `word_vectors` is used.

Numbers after the system say how many rows to `score`, and nothing is then clustered.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.kinds.similarity.corpora.ukp import read_sample


def main(system: str = "word_vectors", *counts: str) -> None:
    generator = random.Random(0)
    sentences = [each.pair.first.split() for each in read_sample().examples]

    def text() -> str:
        """Two sentences spliced, so that nearly all differ, and some are alike."""
        one, other = generator.sample(sentences, 2)
        return " ".join([*one[: generator.randrange(3, 12)], *other[generator.randrange(6) :]])

    usual = [("score", 2, 10_000), ("score", 2, 100_000), ("cluster", 1, 20_000)]
    for command, texts, rows in [("score", 2, int(count)) for count in counts] or usual:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "texts.tsv")
            with file.open("w") as lines:
                lines.writelines("\t".join(text() for _ in range(texts)) + "\n" for _ in range(rows))
            words = [Path(sys.executable).with_name("harness"), command, file, "--system", system]
            started = time.perf_counter()
            process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        if status:
            sys.exit(f"`harness {command}` failed.")
        # Linux counts kilobytes.
        print(f"{command}, {rows:,} rows: {usage.ru_maxrss / 1e6:.2f} GB, {seconds:.0f} seconds")


if __name__ == "__main__":
    main(*sys.argv[1:])
