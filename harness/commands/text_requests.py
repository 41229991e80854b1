"""The requests of a `TextCommand`'s route."""

from typing import Annotated

from harness.api.errors import UsageError
from harness.api.messages import ModelRequest, Strict, Text, or_listed
from harness.tables.topics import clean_topic
from harness.texts.cleaning import clean_text


class Texts(ModelRequest):
    texts: list[Text]

    def items(self) -> list[tuple[str, str]]:
        return [(clean_text(text), "") for text in self.texts]


class TextOnTopic(Strict):
    text: Text
    topic: Text | None = None


class TextsOnTopics(ModelRequest):
    texts: list[Annotated[TextOnTopic, or_listed(TextOnTopic, Text)]]
    topic: Text | None = None
    """A claim, for the texts that have none of their own."""

    def items(self) -> list[tuple[str, str]]:
        items = [(clean_text(given.text), clean_topic(given.topic, self.topic) or "") for given in self.texts]
        if not all(topic for _, topic in items):
            raise UsageError('topic: each text needs a claim, such as "Buses should be free".')
        return items
