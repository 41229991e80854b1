"""The bodies of requests and responses."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from harness.systems import Pair
from harness.tables.columns import LONGEST_TEXT

T = TypeVar("T")
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: Annotated[str, Field(max_length=200)] | None = None
    """One of the names in /info. The default is the first that can answer."""


class TextPair(BaseModel):
    model_config = ConfigDict(extra="forbid")

    first: Text
    second: Text
    topic: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        is_listed = isinstance(given, list) and len(given) in (2, 3)
        return dict(zip(cls.model_fields, given, strict=False)) if is_listed else given

    def pair(self, topic: str | None) -> Pair:
        return Pair(self.first.strip(), self.second.strip(), (self.topic or topic or "").strip() or None)


class SimilarityRequest(_Request):
    pairs: list[TextPair] = Field(description="Each may also be a list: first, second and perhaps topic.")
    topic: Text | None = None


class CompressRequest(_Request):
    texts: list[Text]


class SpannedText(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Text
    spans: list[tuple[int, int]] | None = None


class ParseRequest(_Request):
    texts: list[SpannedText | Text]


class EmbeddingsRequest(_Request):
    input: Text | list[Text]
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None
    user: str | None = None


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
