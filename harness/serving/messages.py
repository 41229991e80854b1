"""The bodies of requests and responses."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harness.api.examples import Pair
from harness.parsing.boundaries import MOST_PROPOSITIONS
from harness.tables.columns import LONGEST_TEXT

T = TypeVar("T")
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Request(_Strict):
    model: Annotated[str, Field(max_length=200)] | None = None
    """One of the names in /info. The default is the first that can answer."""


def _or_listed(model: type[BaseModel], short: Any) -> BeforeValidator:
    """The short form has the values alone, in order. Unlike a union, this names a fault once."""

    def named(given: Any) -> Any:
        values = [given] if isinstance(given, str) and short is Text else given
        is_short = isinstance(values, list) and len(values) <= len(model.model_fields)
        return dict(zip(model.model_fields, values, strict=False)) if is_short else given

    return BeforeValidator(named, json_schema_input_type=model | short)


class TextPair(_Strict):
    first: Text
    second: Text
    topic: Text | None = None

    def pair(self, topic: str | None) -> Pair:
        on = (self.topic or "").strip() or (topic or "").strip()
        return Pair(self.first.strip(), self.second.strip(), on or None)


class SimilarityRequest(_Request):
    pairs: list[Annotated[TextPair, _or_listed(TextPair, tuple[Text, Text] | tuple[Text, Text, Text])]]
    topic: Text | None = None


class CompressRequest(_Request):
    texts: list[Text]


class Span(BaseModel):
    start: int
    end: int
    text: str | None = None
    """If it is given, it is checked against the offsets."""


Spans = Annotated[
    list[Annotated[Span, _or_listed(Span, tuple[int, int])]],
    Field(max_length=MOST_PROPOSITIONS, fail_fast=True),
]


class SpannedText(_Strict):
    text: Text
    spans: Spans | None = None


class ParseRequest(_Request):
    texts: list[Annotated[SpannedText, _or_listed(SpannedText, Text)]]


def _in_a_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


class EmbeddingsRequest(_Request):
    input: Annotated[list[Text], BeforeValidator(_in_a_list, json_schema_input_type=Text | list[Text])]
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None
    user: str | None = None


class Fault(BaseModel):
    message: str
    type: str


class Refusal(BaseModel):
    error: Fault


class Decision(BaseModel):
    score: float | None
    similar: bool | None


class Compressed(BaseModel):
    compression: str | None


class Proposition(BaseModel):
    start: int
    end: int
    type: str
    text: str


class Link(BaseModel):
    source: int
    target: int
    type: str | None


class Parsed(BaseModel):
    propositions: list[Proposition] | None
    links: list[Link] | None


class Answers(BaseModel, Generic[T]):
    model: str
    results: list[T]


class Embedding(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str


class Embeddings(BaseModel):
    object: Literal["list"] = "list"
    model: str
    data: list[Embedding]
    usage: dict[str, int]
