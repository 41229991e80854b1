"""Tiny corpora in their official layouts, made on the spot."""

import json
import os
import random
from pathlib import Path

import pytest

from harness.kinds.similarity.corpora.ukp import PACKAGED, read_sample

REAL_DATA = os.environ.get("HARNESS_DATA") and Path(os.environ["HARNESS_DATA"]).resolve()


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA:
        pytest.skip("HARNESS_DATA does not name a folder with the real corpora")
    return REAL_DATA


@pytest.fixture(scope="session")
def sentences():
    return sorted(
        {text for example in read_sample().examples for text in (example.pair.first, example.pair.second)}
    )


@pytest.fixture
def ukp_data(tmp_path):
    """A data folder whose `ukp` is a copy of the sample."""
    (folder := tmp_path / "data" / "ukp").mkdir(parents=True)
    (folder / "UKP_ASPECT.tsv").write_bytes((PACKAGED / "sample.tsv").read_bytes())
    (folder / "folds.json").write_bytes((PACKAGED / "sample-folds.json").read_bytes())
    return folder.parent


@pytest.fixture(scope="session")
def compression_data(tmp_path_factory):
    """Sentences whose compression drops certain words."""
    kept, dropped = ["children", "people", "money", "school", "shops"], ["simply", "often", "already"]
    (folder := tmp_path_factory.mktemp("data") / "compression").mkdir()
    generator = random.Random(0)
    for name, count in (("train", 400), ("test", 30)):
        texts = [[generator.choice(kept), *generator.choices(kept + dropped, k=6)] for _ in range(count)]
        items = [{"sentence": " ".join(t), "compression": " ".join(w for w in t if w in kept)} for t in texts]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    return folder.parent


@pytest.fixture(scope="session")
def cdcp_data(tmp_path_factory):
    """Comments in CDCP's format, in which "because" supports the policy before it."""
    phrases = {"policy": "{} should pay.", "value": "because {} suffer.", "testimony": "I was with {}."}
    folder, generator = tmp_path_factory.mktemp("data") / "cdcp", random.Random(0)
    for part, count in (("train", 40), ("test", 10)):
        (folder / part).mkdir(parents=True)
        for number in range(count):
            units = generator.choices(
                [["policy", "value"], ["testimony"], ["policy"]], [3, 1, 1], k=1 + number % 3
            )
            labels, text, offsets = [label for unit in units for label in unit], "", []
            for label in labels:
                phrase = " " + phrases[label].format(generator.choice(["children", "people", "shops"]))
                offsets.append([len(text), len(text) + len(phrase)])
                text += phrase
            reasons = [[[i, i], i - 1] for i, label in enumerate(labels) if label == "value"]
            annotation = {"prop_labels": labels, "prop_offsets": offsets, "reasons": reasons, "evidences": []}
            (folder / part / f"{part}{number:02}.txt").write_text(text)
            (folder / part / f"{part}{number:02}.ann.json").write_text(json.dumps(annotation))
    return folder.parent


@pytest.fixture(scope="session")
def argkp_data(tmp_path_factory):
    """Both stance corpora in their official layouts. An argument names its key point's word."""
    root, generator = tmp_path_factory.mktemp("data"), random.Random(0)
    (folder := root / "argkp").mkdir()
    points = [("money", 1), ("school", 1), ("shops", -1), ("children", -1)]
    for split in ("train", "dev", "test"):
        tables = {
            "arguments": ["arg_id,argument,topic,stance"],
            "key_points": ["key_point_id,key_point,topic,stance"],
            "labels": ["arg_id,key_point_id,label"],
        }
        for topic in (f"{split}_a", f"{split}_b"):
            for word, side in points:
                tables["key_points"].append(f"{topic}_{word},It is about {word},We should ban {topic},{side}")
            for number in range(21):
                word, side = generator.choice(points)
                text = f"{'often' if side > 0 else 'simply'} {word} should pay {number}"
                tables["arguments"].append(f"{topic}_{number},{text},We should ban {topic},{side}")
                tables["labels"] += [
                    f"{topic}_{number},{topic}_{other},{int(other == word)}"
                    for other, its_side in points
                    if its_side == side and (other == word or generator.random() < 0.7)
                ]
        for name, lines in tables.items():
            (folder / f"{name}_{split}.csv").write_text("\n".join(lines) + "\n")
    (folder := root / "perspectrum").mkdir()
    clusters = [{"pids": [1, 2], "stance_label_3": "SUPPORT"}, {"pids": [3], "stance_label_3": "UNDERMINE"}]
    splits = {1: "train", 466: "train", 2: "dev", 3: "test"}
    files = {
        "dataset_split": splits,
        "perspective_pool": [{"pId": n, "text": t} for n, t in enumerate(["often", "often so", "simply"], 1)],
        "perspectrum_with_answers": [
            {"cId": n, "text": f"{n} is good", "perspectives": clusters} for n in splits
        ],
    }
    for name, content in files.items():
        (folder / f"{name}_v1.0.json").write_text(json.dumps(content))
    return root
