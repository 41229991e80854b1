"""The systems that use an endpoint, announced as any plugin's are."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from harness import Context, Encoder, System, hookimpl
from harness_plugins.llm import kinds
from harness_plugins.llm.chat import Chat, ChatSettings
from harness_plugins.llm.embeddings import EndpointEncoder, LlmEmbeddings

_BY_KIND: dict[str, type[Chat]] = {
    "similarity": kinds.Scorer,
    "stance": kinds.Classifier,
    "compression": kinds.Compressor,
    "keypoints": kinds.Matcher,
    "structure": kinds.Parser,
}


class Llm(ChatSettings):
    """A language model behind an OpenAI-compatible endpoint, for every kind of problem."""

    other_kinds: ClassVar[Sequence[str]] = tuple(_BY_KIND)[1:]

    def build(self, context: Context) -> Chat:
        return _BY_KIND[context.kind](context, self)


@hookimpl
def register_systems(register: Callable[[str, System], None]) -> None:
    register("llm", Llm())
    register("llm_embeddings", LlmEmbeddings())


@hookimpl
def register_encoders(register: Callable[[str, Callable[..., Encoder]], None]) -> None:
    register("endpoint", EndpointEncoder)
