"""The Google sentence compression corpus, in its official files or as JSON Lines."""

import gzip
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.api.errors import UsageError
from harness.api.examples import Compression
from harness.storage.decoding import decode, json_values
from harness.storage.downloads import Source, has_checksum
from harness.storage.hashing import digest

_OFFICIAL_FILE = "comp-data.eval.json.gz"

GOOGLE = Source(
    name="compression",
    licence="none stated",
    citation="Filippova and Altun, EMNLP 2013.",
    url="https://github.com/google-research-datasets/sentence-compression/raw/master/data/comp-data.eval.json.gz",
    contents=(_OFFICIAL_FILE,),
    verify=has_checksum(_OFFICIAL_FILE, "a8d01880fb889a95ab3918b1036b4056da760fb173bfbe9c9a68707d0a44196f"),
    alternatives=("test.jsonl", "train.jsonl"),
    size=lambda folder: f"{len(read_test(folder)):,} test sentences",
)

_TEST_ITEMS = 1000
_DEV_ITEMS = 1000
_EXTRA_TRAINING_FILES = ("train-*.jsonl", "train-*.jsonl.gz", "sent-comp.train*.json.gz")


def fingerprint(items: Sequence[Compression]) -> str:
    return digest([(item.sentence, item.compression) for item in items])


def unspaced(item: Compression) -> str:
    """The corpus has sentences that differ in their spacing alone."""
    return "".join(item.sentence.split())


def read_test(folder: Path) -> list[Compression]:
    if (folder / _OFFICIAL_FILE).is_file() and not (folder / "test.jsonl").is_file():
        return read_items(folder / _OFFICIAL_FILE)[:_TEST_ITEMS]
    return read_items(folder / "test.jsonl")


def read_dev(folder: Path) -> list[Compression]:
    return _without(_train_and_dev(folder)[1], read_test(folder))


def read_train(folder: Path) -> list[Compression]:
    """Every training item in the folder, the main file's first, and none that dev or test has."""
    train, dev = _train_and_dev(folder)
    for pattern in _EXTRA_TRAINING_FILES:
        for path in sorted(folder.glob(pattern)):
            train += read_items(path)
    return _without(train, [*dev, *read_test(folder)])


def _without(items: Sequence[Compression], held_out: Sequence[Compression]) -> list[Compression]:
    sentences = set(map(unspaced, held_out))
    return [item for item in items if unspaced(item) not in sentences]


def _train_and_dev(folder: Path) -> tuple[list[Compression], list[Compression]]:
    if (folder / _OFFICIAL_FILE).is_file() and not (folder / "train.jsonl").is_file():
        official = read_items(folder / _OFFICIAL_FILE)
        test = {item.sentence for item in official[:_TEST_ITEMS]}
        items = list({item.sentence: item for item in official if item.sentence not in test}.values())
    else:
        items = read_items(folder / "train.jsonl")
    if len(items) < 2:
        raise UsageError(f"{folder} has too few training items to hold some out.")
    held_out = max(1, min(_DEV_ITEMS, len(items) // 5))
    return items[:-held_out], items[-held_out:]


def read_items(path: Path) -> list[Compression]:
    if not path.is_file():
        raise UsageError(f"{path} is missing.")
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        items = [
            _item(record, number, path) for number, record in enumerate(json_values(decode(content, path)), 1)
        ]
    except (json.JSONDecodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"{path} is damaged: {error}.") from error
    if not items:
        raise UsageError(f"{path} is empty.")
    return items


def _item(record: Any, number: int, path: Path) -> Compression:
    match record:
        case {"sentence": str(sentence), "compression": str(compression)} if sentence.strip():
            return Compression(sentence, compression)
        case {"graph": {"sentence": str(sentence)}, "compression": {"text": str(compression)}} if sentence:
            return Compression(sentence, compression)
    raise UsageError(f"{path} is damaged: item {number} needs the texts 'sentence' and 'compression'.")
