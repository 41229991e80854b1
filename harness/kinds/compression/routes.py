"""The route /compress."""

from harness.api.kinds import Route
from harness.api.messages import Answer, Answers, ModelRequest, Text
from harness.kinds.compression.commands import compressed_rows


class CompressRequest(ModelRequest):
    texts: list[Text]


class Compressed(Answer):
    compression: str | None


ROUTES = (
    Route(
        path="/compress",
        summary="Each text's compression.",
        request=CompressRequest,
        response=Answers[Compressed],
        example={"texts": ["Taxes should fall, because they hurt small shops."]},
        items=lambda request: request.texts,
        answer=compressed_rows,
    ),
)
