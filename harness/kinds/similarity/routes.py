"""The routes /similarity and /v1/embeddings."""

import base64
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from harness.api.components import Floats
from harness.api.errors import UsageError
from harness.api.examples import Pair
from harness.api.kinds import Route
from harness.api.messages import Answer, Answers, ModelRequest, Strict, Text, or_listed
from harness.kinds.similarity.pairs import clean_pair
from harness.kinds.similarity.wrapper import ScorerWrapper
from harness.texts.cleaning import clean_text


class TextPair(Strict):
    first: Text
    second: Text
    topic: Text | None = None


class SimilarityRequest(ModelRequest):
    pairs: list[Annotated[TextPair, or_listed(TextPair, tuple[Text, Text] | tuple[Text, Text, Text])]]
    topic: Text | None = None


class Decision(Answer):
    score: float | None
    similar: bool | None


def _in_a_list(given: Any) -> Any:
    match given:
        case [int(), *_] | [[int(), *_], *_]:
            raise ValueError(
                "send texts, not token ids, which belong to another model's tokenizer. "
                "In LangChain's OpenAIEmbeddings, set check_embedding_ctx_length=False."
            )
    return [given] if isinstance(given, str) else given


class EmbeddingsRequest(ModelRequest):
    input: Annotated[list[Text], BeforeValidator(_in_a_list, json_schema_input_type=Text | list[Text])]
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None
    user: str | None = None


class Embedding(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str


class Embeddings(BaseModel):
    object: Literal["list"] = "list"
    model: str
    data: list[Embedding]
    usage: dict[str, int]


def _pairs(request: SimilarityRequest) -> list[Pair]:
    return [clean_pair(pair.first, pair.second, pair.topic, request.topic) for pair in request.pairs]


def _texts(request: EmbeddingsRequest) -> list[str]:
    texts = [*map(clean_text, request.input)]
    if not (texts and all(texts)):
        raise UsageError("input: an empty text has no embedding.")
    return texts


def _embeddings(name: str, request: EmbeddingsRequest, vectors: Sequence[Floats]) -> Embeddings:
    if request.dimensions not in (None, len(vectors[0])):
        raise UsageError(f"dimensions: the vectors of {name} have {len(vectors[0])}.")
    packs = request.encoding_format == "base64"
    encoded = [base64.b64encode(v.astype("<f4").tobytes()).decode() if packs else v.tolist() for v in vectors]
    words = sum(len(text.split()) for text in request.input)
    return Embeddings(
        model=name,
        data=[Embedding(index=index, embedding=vector) for index, vector in enumerate(encoded)],
        usage={"prompt_tokens": words, "total_tokens": words},
    )


ROUTES = (
    Route(
        path="/similarity",
        summary="A score and a decision for each pair.",
        request=SimilarityRequest,
        response=Answers[Decision],
        example={"pairs": [["Taxes should fall.", "Taxes hurt small shops."]]},
        items=_pairs,
        answer=ScorerWrapper.score,
    ),
    Route(
        path="/v1/embeddings",
        summary="A unit vector for each text, as OpenAI's clients expect. `usage` counts words.",
        request=EmbeddingsRequest,
        response=Embeddings,
        example={"input": "Taxes should fall."},
        items=_texts,
        answer=ScorerWrapper.embed_with_warning,
        reply=_embeddings,
        suits=lambda system: system.embeds,
    ),
)
