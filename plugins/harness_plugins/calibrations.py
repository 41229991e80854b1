"""The thresholds that built-in systems ship with. `python benchmarks/calibrate.py` fits them again."""

from pathlib import Path

from pydantic import TypeAdapter

from harness import Calibration

FILE = Path(__file__).with_suffix(".json")
SHIPPED = TypeAdapter(dict[str, Calibration]).validate_json(FILE.read_bytes())
