"""The Argument Facet Similarity corpus: graded pairs on three topics."""

import codecs
import csv
import io
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import LabelledPair, Pair
from harness.storage.decoding import decode
from harness.storage.downloads import Source

_TOPICS = {
    "ArgPairs_DP.csv": "Death penalty",
    "ArgPairs_GC.csv": "Gun control",
    "ArgPairs_GM.csv": "Gay marriage",
}
_COLUMNS = ("sentence_1", "sentence_2", "regression_label")
_TOP_GRADE = 5

AFS = Source(
    name="afs",
    licence="None stated",
    citation="Misra, Ecker and Walker, SIGDIAL 2016.",
    url="https://nlds.soe.ucsc.edu/node/44",
    contents=tuple(_TOPICS),
    verify=None,
    size=lambda folder: f"{len(read_afs(folder)):,} pairs",
    downloaded="by hand",
)


def read_afs(folder: Path) -> list[LabelledPair]:
    return [example for name, topic in _TOPICS.items() for example in _read_topic(folder / name, topic)]


def _read_topic(path: Path, topic: str) -> list[LabelledPair]:
    if not path.is_file():
        raise UsageError(f"{path} is missing. Get it from {AFS.url}")
    reader = csv.DictReader(io.StringIO(_text(path), newline=None))
    examples = []
    try:
        reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
        if not set(_COLUMNS) <= set(reader.fieldnames):
            raise UsageError(f"{path} has no comma-separated header with the columns {', '.join(_COLUMNS)}.")
        for row in reader:
            first, second, label = ((row[name] or "").strip() for name in _COLUMNS)
            if first or second or label:
                if not (first and second and 0 <= (grade := float(label)) <= _TOP_GRADE):
                    raise ValueError
                examples.append(LabelledPair(Pair(first, second, topic), grade > _TOP_GRADE / 2, grade))
    except (ValueError, csv.Error):
        raise UsageError(
            f"{path}, line {reader.line_num} is not two sentences and a grade from 0 to {_TOP_GRADE}."
        ) from None
    if len({example.grade for example in examples}) < 2:
        raise UsageError(f"{path} is incomplete: it needs pairs of different grades.")
    return examples


def _text(path: Path) -> str:
    """The official files are Latin-1, with bytes that Windows' encoding lacks."""
    content = path.read_bytes()
    if not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            content.decode("utf-8")
        except UnicodeDecodeError:
            return content.decode("latin-1")
    return decode(content, path)
