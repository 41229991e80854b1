"""Finding the stance of a user's texts."""

from functools import partial
from pathlib import Path

from harness.api.errors import UsageError
from harness.api.examples import Row
from harness.api.kinds import Command
from harness.commands.apply import open_system, read_texts
from harness.engine.selection import Settings
from harness.kinds.similarity.pairs import clean_topic, topic_column
from harness.kinds.stance.deployed import FIELDS, DeployedClassifier
from harness.tables.columns import text_of
from harness.tables.options import Columns, Reading
from harness.tables.output import TABLES
from harness.tables.reading import Source
from harness.tables.results import Results
from harness.texts.cleaning import clean_text


def stance(
    source: Source,
    *,
    system: str | Path | None = None,
    columns: Columns = None,
    header: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    topic: str | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
    ray: str | None = None,
) -> Results:
    """Add each text's `stance` toward its topic, and a `stance_score` from -1 (against) to 1 (for).

    The topic is a claim. `topic` is for rows that have none in a column of that name.
    """
    reading = Reading(columns=columns, header=header, sheet=sheet, encoding=encoding)
    texts = read_texts(source, reading, 1)
    table, (column,) = texts.table, texts.columns
    topics = topic_column(table, column)

    def pair(number: int, row: Row) -> tuple[str, str]:
        text, claim = clean_text(text_of(row, column)), clean_topic(text_of(row, topics), topic)
        if text and not claim:
            raise UsageError(
                f"{table.name}, row {number} has no topic. Give a claim in a column 'topic', or as in "
                '--topic "Buses should be free".'
            )
        return text, claim or ""

    for number, row in enumerate(table.rows(), 1):
        pair(number, row)
    deployed = open_system("stance", "stance", system, settings, device, precision)
    answers = partial(texts.answers, deployed, pair, DeployedClassifier.stances, ray)
    return Results(table, "", FIELDS, answers, TABLES)


COMMANDS = (
    Command(
        function=stance,
        help="Say whether each text is for a claim, against it, or neutral.",
        options={
            "topic": "A claim, such as 'Buses should be free', for rows that have none in a column 'topic'.",
            "format": "csv (default), tsv, jsonl or xlsx.",
        },
    ),
)
