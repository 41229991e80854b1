"""The route /parse."""

from typing import Annotated

from pydantic import BaseModel, Field

from harness.api.kinds import Route
from harness.api.messages import Answer, Answers, ModelRequest, Strict, Text, or_listed
from harness.kinds.structure.comments import Comment, checked_comment
from harness.kinds.structure.wrapper import PredictorWrapper
from harness.parsing.boundaries import MOST_PROPOSITIONS


class Span(BaseModel):
    start: int
    end: int
    text: str | None = None
    """If it is given, it is checked against the offsets."""


Spans = Annotated[
    list[Annotated[Span, or_listed(Span, tuple[int, int])]],
    Field(max_length=MOST_PROPOSITIONS, fail_fast=True),
]


class SpannedText(Strict):
    text: Text
    spans: Spans | None = None


class ParseRequest(ModelRequest):
    texts: list[Annotated[SpannedText, or_listed(SpannedText, Text)]]


class Proposition(BaseModel):
    start: int
    end: int
    type: str
    probability: float | None
    text: str


class Link(BaseModel):
    source: int
    target: int
    type: str | None
    probability: float | None


class Parsed(Answer):
    propositions: list[Proposition] | None
    links: list[Link] | None


def _comments(request: ParseRequest) -> list[Comment]:
    return [
        checked_comment(given.text, given.model_dump()["spans"], f"texts.{index}")
        for index, given in enumerate(request.texts)
    ]


ROUTES = (
    Route(
        path="/parse",
        summary="Each text's propositions, with their types and links.",
        request=ParseRequest,
        response=Answers[Parsed],
        example={"texts": ["Taxes should fall, because they hurt small shops."]},
        items=_comments,
        answer=PredictorWrapper.parse,
    ),
)
