"""What the bodies of the kinds' requests and responses have in common."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harness.api.examples import LONGEST_TEXT

T = TypeVar("T")
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ModelRequest(Strict):
    model: Annotated[str, Field(max_length=200)] | None = None
    """One of the names in /info. The default is the first that can answer."""


class Answer(BaseModel):
    warning: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """Present if a text is a placeholder, or if the model cannot read it."""


class Answers(BaseModel, Generic[T]):
    model: str
    results: list[T]


def or_listed(model: type[BaseModel], short: Any) -> BeforeValidator:
    """The short form has the values alone, in order. Unlike a union, this names a fault once."""

    def named(given: Any) -> Any:
        values = [given] if isinstance(given, str) and short is Text else given
        is_short = isinstance(values, list) and len(values) <= len(model.model_fields)
        return dict(zip(model.model_fields, values, strict=False)) if is_short else given

    return BeforeValidator(named, json_schema_input_type=model | short)
