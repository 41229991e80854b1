"""How often a checked sample's intervals cover the truth, in simulation on our committed predictions.

The corpus's labels stand in for the person's. The strata are those of `harness keypoints --checked`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import norm

import harness
from harness.kinds.keypoints import plugin as keypoints
from harness.kinds.stance import plugin as stance
from harness.results.predictions import read_rows
from harness.statistics.stratified import Stratum, estimate_total
from harness.storage.downloads import data_folder

RESULTS, DATA, DRAWS = Path(__file__).with_name("results"), data_folder(None), 300


def saved(task: str, system: str) -> list[dict]:
    entries = harness.read_leaderboard(RESULTS).tasks[task].named(system)
    return read_rows(RESULTS / next(entry for entry in entries if entry.precision == "fp32").predictions)


def sides(system: str) -> Iterator[np.ndarray]:
    """For each count, a row for each comment: the model's answer, and whether it truly counts."""
    pairs = [*zip(stance.comarg_stance(DATA).tested("test"), saved("comarg-stance", system), strict=True)]
    for topic in dict.fromkeys(example.topic for example, _ in pairs):
        answers = [(row["stance"], example.stance) for example, row in pairs if example.topic == topic]
        for side in ("pro", "con"):
            yield np.array(
                [[["pro", "con", "neutral", None].index(said), true == side] for said, true in answers]
            )


def points(task: harness.Task, system: str) -> Iterator[np.ndarray]:
    matched, by_point = {id_ for row in saved(task.info.name, system) for id_ in row["matches"]}, {}
    for id_, example in enumerate(task.tested("test")):
        by_point.setdefault(example.point, []).append([id_ in matched, example.matches])
    return (np.array(rows, dtype=int) for rows in by_point.values())


def wilson_width(positives: int, size: int, population: int) -> float:
    """In rows, from the sample alone, with the correction for a finite file."""
    share, spread = positives / size, norm.ppf(0.975) ** 2 * (population - size) / (population - 1) / size
    return 2 * population * (spread * share * (1 - share) + spread**2 / 4) ** 0.5 / (1 + spread)


def simulate(name: str, counts: list[np.ndarray], size: int) -> None:
    generator, outcomes = np.random.default_rng(0), []
    for said, truth in (count.T for count in counts):
        for _ in range(DRAWS):
            drawn = generator.permutation(len(truth)) < size
            strata = [
                Stratum(
                    inside.sum(), (inside & drawn).sum(), truth[inside & drawn].sum(), truth[drawn].mean()
                )
                for inside in (said == answer for answer in np.unique(said))
            ]
            _, low, high = estimate_total(strata)
            outcomes.append(
                [low <= truth.sum() <= high, high - low, wilson_width(truth[drawn].sum(), size, len(truth))]
            )
    covered, width, wilson = np.mean(outcomes, axis=0)
    print(f"{name}, samples of {size}: {covered:.1%} cover, at {width / wilson:.2f} of Wilson's width")


if __name__ == "__main__":
    classifier, matcher = sys.argv[1:] or ("comment_stance", "comment_match")
    for size in (50, 100):
        simulate("comarg, sides", [*sides(classifier)], size)
        simulate("comarg, points", [*points(keypoints.comarg(DATA), matcher)], size)
    for size in (100, 300):
        simulate("patient-themes, points", [*points(keypoints.patient_themes(DATA), matcher)], size)
