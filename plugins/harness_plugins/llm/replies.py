"""The forms that replies must have."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, ValidationInfo, model_validator

from harness import align

Probability = Annotated[float, Field(strict=True, ge=0, le=1)]


class Score(BaseModel):
    score: Probability


class Stance(BaseModel):
    stance: Annotated[Literal["pro", "con", "neutral"], BeforeValidator(lambda word: str(word).lower())]


class Shortened(BaseModel):
    compression: str

    @model_validator(mode="after")
    def _keeps_a_word(self, sentence: ValidationInfo) -> Self:
        if not align(str(sentence.context), self.compression):
            raise ValueError("It keeps no word of the sentence.")
        return self


class Matches(BaseModel):
    scores: dict[int, Probability]

    @model_validator(mode="after")
    def _names_the_points(self, count: ValidationInfo) -> Self:
        if not all(1 <= number <= int(count.context or 0) for number in self.scores):
            raise ValueError("It scores a point that there is not.")
        return self


class Wording(BaseModel):
    point: Annotated[str, Field(min_length=3, max_length=200)]


class NumberedLink(BaseModel):
    source: StrictInt
    target: StrictInt
    type: str | None = None


class Analysis(BaseModel):
    types: list[str]
    links: list[NumberedLink]

    @model_validator(mode="after")
    def _fits_the_comment(self, facts: ValidationInfo) -> Self:
        count, types, link_types = facts.context or (0, (), ())
        if len(self.types) != count or not set(self.types) <= set(types):
            raise ValueError("It does not give each proposition one of the types.")
        for link in self.links:
            is_between_two = 1 <= min(link.source, link.target) < max(link.source, link.target) <= count
            if not is_between_two or link.type not in (None, *link_types):
                raise ValueError("It has a link of another type, or between no two propositions.")
        return self


def strict_schema(form: type[BaseModel], facts: Any) -> dict[str, Any]:
    """OpenAI's strict mode wants every key named and required, and takes no defaults or lengths."""

    def closed(part: Any) -> Any:
        if not isinstance(part, dict):
            return [*map(closed, part)] if isinstance(part, list) else part
        part = {
            key: closed(value)
            for key, value in part.items()
            if key not in ("default", "minLength", "maxLength")
        }
        if part.get("type") != "object":
            return part
        # The only open object is that of a score for each point.
        keys = part.get("properties") or {str(n + 1): part["additionalProperties"] for n in range(facts)}
        return part | {"properties": keys, "required": [*keys], "additionalProperties": False}

    return dict(closed(form.model_json_schema()))
