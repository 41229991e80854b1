"""GloVe's word vectors. At 2 GB, they are downloaded only when asked for."""

from pathlib import Path

from harness.api.errors import HarnessError
from harness.storage.downloads import Source

_FILE = "glove.840B.300d.txt"
_WIDTH = 300


def _verify(folder: Path) -> None:
    # No checksum is known to us. The archive's own guards the download.
    with (folder / _FILE).open("rb") as file:
        if len(file.readline(100_000).split()) != 1 + _WIDTH:
            raise HarnessError(f"{_FILE} does not begin with a word and {_WIDTH} numbers")


GLOVE = Source(
    name="glove",
    licence="PDDL",
    citation="Pennington, Socher and Manning, EMNLP 2014.",
    url="https://nlp.stanford.edu/data/glove.840B.300d.zip",
    contents=(_FILE,),
    alternatives=("*.txt", "*.txt.gz"),
    verify=_verify,
    size=lambda _: "Word vectors",
    downloaded="by `harness data --fetch glove`",
)
