"""Fits the shipped thresholds on the dev topics of `ukp`. Name systems to fit only those."""

import json
import sys
from dataclasses import replace

import harness
from harness.kinds.similarity.calibration import Tuning
from harness.kinds.similarity.plugin import ukp
from harness.kinds.similarity.wrapper import ScorerWrapper
from harness.storage.downloads import data_folder
from harness_plugins.calibrations import FILE

SYSTEMS = (
    "bert_mean",
    "reweighted",
    "compressed_only",
    "sbert",
    "aspect",
    "aspect_small",
    "aspect_static",
    "word_vectors",
    "tfidf",
)


def main() -> None:
    tuning, shipped = Tuning.from_task(ukp(data_folder(None))), json.loads(FILE.read_bytes())
    # The corpus's fingerprint alone ships, without a hash for each pair.
    tuning = replace(tuning, source=tuning.source.model_copy(update={"hashes": tuning.source.hashes[:1]}))
    for name in sys.argv[1:] or SYSTEMS:
        best = ScorerWrapper(harness.build(name)).best_calibration(tuning)
        scorer = ScorerWrapper(
            harness.build(name, settings={name: {"alpha": best.alpha} if best.alpha else {}})
        )
        best = best.model_copy(update={"cluster_threshold": scorer.best_cluster_threshold(tuning)})
        shipped[name] = best.model_dump(exclude_none=True)
    FILE.write_text(json.dumps(shipped, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
