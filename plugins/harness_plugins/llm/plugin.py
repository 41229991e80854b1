"""The systems that use an endpoint, announced as any plugin's are."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, TypedDict, cast

from harness import (
    Classifier,
    Compressor,
    Context,
    Encoder,
    KeyPointMatcher,
    Scorer,
    StructurePredictor,
    System,
    hookimpl,
)
from harness_plugins.llm import kinds
from harness_plugins.llm.chat import Chat, ChatSettings
from harness_plugins.llm.embeddings import EndpointEncoder, LlmEmbeddings


class _ByKind(TypedDict):
    """So that mypy holds each to the Protocol of its kind."""

    similarity: type[Scorer]
    stance: type[Classifier]
    compression: type[Compressor]
    keypoints: type[KeyPointMatcher]
    structure: type[StructurePredictor]


_BY_KIND = _ByKind(
    similarity=kinds.Scorer,
    stance=kinds.Classifier,
    compression=kinds.Compressor,
    keypoints=kinds.Matcher,
    structure=kinds.Parser,
)


class Llm(ChatSettings):
    """A language model behind an OpenAI-compatible endpoint, for every kind of problem."""

    other_kinds: ClassVar[Sequence[str]] = tuple(_BY_KIND)[1:]

    def build(self, context: Context) -> Chat:
        return cast(Mapping[str, type[Chat]], _BY_KIND)[context.kind](context, self)


@hookimpl
def register_systems(register: Callable[[str, System], None]) -> None:
    register("llm", Llm())
    register("llm_embeddings", LlmEmbeddings())


@hookimpl
def register_encoders(register: Callable[[str, Callable[..., Encoder]], None]) -> None:
    register("endpoint", EndpointEncoder)
