"""The route /stance."""

from typing import Annotated, Literal

from harness.api.errors import UsageError
from harness.api.kinds import Route
from harness.api.messages import Answer, Answers, ModelRequest, Strict, Text, or_listed
from harness.kinds.similarity.pairs import clean_topic
from harness.kinds.stance.deployed import DeployedClassifier
from harness.texts.cleaning import clean_text


class TextOnTopic(Strict):
    text: Text
    topic: Text | None = None


class StanceRequest(ModelRequest):
    texts: list[Annotated[TextOnTopic, or_listed(TextOnTopic, Text)]]
    topic: Text | None = None
    """A claim, for the texts that have none of their own."""


class Stance(Answer):
    stance: Literal["pro", "con", "neutral"] | None
    stance_score: float | None


def _pairs(request: StanceRequest) -> list[tuple[str, str]]:
    pairs = [(clean_text(item.text), clean_topic(item.topic, request.topic) or "") for item in request.texts]
    if not all(topic for _, topic in pairs):
        raise UsageError('topic: each text needs a claim, such as "Buses should be free".')
    return pairs


ROUTES = (
    Route(
        path="/stance",
        summary="Whether each text is for its topic, against it, or neutral.",
        request=StanceRequest,
        response=Answers[Stance],
        example={"texts": ["Taxes hurt small shops."], "topic": "Taxes should fall."},
        items=_pairs,
        answer=DeployedClassifier.stances,
    ),
)
