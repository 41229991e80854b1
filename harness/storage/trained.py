"""A trained model's folder, and the record in it that says how it was made and what loads it."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ConfigDict, Field, JsonValue

from harness.api.calibration import SeenData
from harness.api.errors import UsageError
from harness.storage.checksummed import Checksummed, read_checksummed
from harness.storage.decoding import read_json
from harness.storage.hashing import checksums, digest

TRAINING_RECORD = "harness.json"
FORMAT_VERSION = 1


class TrainingRecord(Checksummed):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    system: str
    settings: dict[str, JsonValue]
    seed: int
    precision: str
    task: str
    corpus_fingerprint: str
    """Of the train and dev examples."""
    train_items: int
    dev_items: int
    """How many the task offered. A system may use fewer."""
    example_hashes: Sequence[str] = Field(default=(), alias="pair_marks")
    """Hashes by which its examples are known in any other file."""


def is_trained(folder: str) -> bool:
    return (Path(folder) / TRAINING_RECORD).is_file()


def model_revision(folder: Path) -> str:
    """A hash of a model's files. A folder from `harness train` is checked against its record."""
    return digest(read_training_record(folder).files if is_trained(str(folder)) else checksums(folder))[:16]


def trained_on(folder: Path) -> list[SeenData]:
    """The data behind a folder from `harness train`. Of any other folder, nothing is known."""
    if not is_trained(str(folder)):
        return []
    record = read_json(folder / TRAINING_RECORD, TrainingRecord)
    hashes = [record.corpus_fingerprint, *record.example_hashes]
    return [SeenData(source=record.task, items=record.train_items, hashes=hashes)]


def read_training_record(folder: Path) -> TrainingRecord:
    """The record of a trained folder, after checking the files that it lists."""
    if not is_trained(str(folder)):
        raise UsageError(f"{folder} is not a trained model: it has no {TRAINING_RECORD}.")
    return read_checksummed(folder / TRAINING_RECORD, TrainingRecord, FORMAT_VERSION, "trained")
