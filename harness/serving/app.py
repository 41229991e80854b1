"""The routes."""

import base64
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from harness.api.errors import UsageError
from harness.engine.deployed import Comment, Deployed
from harness.engine.registry import DISTRIBUTION
from harness.kinds.structure.comments import checked_comment
from harness.serving import messages
from harness.serving.batcher import Batcher, QueueFullError, Work
from harness.serving.guard import OPEN_PATHS, Guard, refusal
from harness.serving.metrics import Measured, Metrics

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    body_bytes: int
    items: int
    queue: int


class _Service:
    def __init__(self, systems: Mapping[str, Deployed], limits: Limits, metrics: Metrics) -> None:
        self._systems, self._limits, self._metrics = systems, limits, metrics
        self._batcher = Batcher(limits.queue, metrics.batches.observe)
        metrics.waiting.set_function(lambda: len(self._batcher.waiting))

    async def similarity(self, request: messages.SimilarityRequest) -> messages.Answers[messages.Decision]:
        """A score and a decision for each pair."""
        name = self._choose(request.model, lambda each: each.kind == "similarity")
        pairs = [each.pair(request.topic) for each in request.pairs]
        size = sum(len(pair.first) + len(pair.second) for pair in pairs)
        return await self._answers(name, self._systems[name].score, pairs, size)

    async def compress(self, request: messages.CompressRequest) -> messages.Answers[messages.Compressed]:
        """Each text's compression."""
        name = self._choose(request.model, lambda each: each.kind == "compression")
        size = sum(map(len, request.texts))
        return await self._answers(name, self._systems[name].compress, request.texts, size)

    async def parse(self, request: messages.ParseRequest) -> messages.Answers[messages.Parsed]:
        """Each text's propositions, with their types and links."""
        name = self._choose(request.model, lambda each: each.kind == "structure")
        comments = await run_in_threadpool(_comments, request)
        size = sum(len(each.text) for each in comments)
        return await self._answers(name, self._systems[name].parse, comments, size)

    async def embeddings(self, request: messages.EmbeddingsRequest) -> messages.Embeddings:
        """A unit vector for each text, as OpenAI's clients expect. `usage` counts words."""
        name, texts = self._choose(request.model, lambda each: each.embeds), request.input
        if not (texts and all(map(str.strip, texts))):
            raise HTTPException(422, "input: an empty text has no embedding.")
        vectors = await self._results(name, self._systems[name].embed, texts, sum(map(len, texts)))
        if request.dimensions not in (None, len(vectors[0])):
            raise HTTPException(422, f"dimensions: the vectors of {name} have {len(vectors[0])}.")
        packs = request.encoding_format == "base64"
        encoded = [
            base64.b64encode(v.astype("<f4").tobytes()).decode() if packs else v.tolist() for v in vectors
        ]
        words = sum(len(text.split()) for text in texts)
        return messages.Embeddings(
            model=name,
            data=[messages.Embedding(index=index, embedding=each) for index, each in enumerate(encoded)],
            usage={"prompt_tokens": words, "total_tokens": words},
        )

    async def health(self) -> dict[str, str]:
        """It answers however long the queue is, and needs no key."""
        return {"status": "ok"}

    async def info(self) -> dict[str, Any]:
        """The loaded systems, and the limits."""
        models = [each.describe() | {"name": name} for name, each in self._systems.items()]
        return {"version": version(DISTRIBUTION), "models": models, "limits": asdict(self._limits)}

    async def metrics(self) -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def count_items(self, request: Request) -> None:
        """Before each is validated, which for a body of tiny items would stall the server."""
        try:
            body = await request.json()
        except (ValueError, RecursionError):
            return
        lists = [each for each in body.values() if isinstance(each, list)] if isinstance(body, dict) else []
        if (items := max(map(len, lists), default=0)) > self._limits.items:
            raise HTTPException(422, f"There are {items:,} items, and the limit is {self._limits.items:,}.")

    def _choose(self, wanted: str | None, suits: Callable[[Deployed], bool]) -> str:
        """A request only picks among what was loaded at the start."""
        if not (able := [name for name, each in self._systems.items() if suits(each)]):
            raise HTTPException(404, "No loaded system answers this route. /info lists them.")
        if wanted is not None and wanted not in able:
            raise HTTPException(404, f"Unknown model {wanted!r}. Choose from: {', '.join(able)}.")
        return wanted or able[0]

    async def _answers(self, name: str, work: Work, items: Sequence[Any], size: int) -> messages.Answers[Any]:
        return messages.Answers(model=name, results=list(await self._results(name, work, items, size)))

    async def _results(self, name: str, work: Work, items: Sequence[Any], size: int) -> Sequence[Any]:
        try:
            results = await self._batcher.submit(work, items, size)
        except QueueFullError:
            raise HTTPException(429, "The queue is full. Try again soon.", {"Retry-After": "1"}) from None
        except Exception as error:
            log.exception("%s failed.", name)
            raise HTTPException(500, f"{name} failed on this request. The server's log says why.") from error
        self._metrics.items.labels(name).inc(len(items))
        return results


def create_app(systems: Mapping[str, Deployed], limits: Limits, key: str | None) -> FastAPI:
    metrics = Metrics()
    service = _Service(systems, limits, metrics)
    # The documentation pages would load scripts from other hosts.
    app = FastAPI(title=DISTRIBUTION, version=version(DISTRIBUTION), docs_url=None, redoc_url=None)
    routes: dict[str, tuple[str, Callable[..., Any]]] = {
        "/similarity": ("POST", service.similarity),
        "/compress": ("POST", service.compress),
        "/parse": ("POST", service.parse),
        "/v1/embeddings": ("POST", service.embeddings),
        "/health": ("GET", service.health),
        "/info": ("GET", service.info),
        "/metrics": ("GET", service.metrics),
    }
    for path, (method, answer) in routes.items():
        # The guard checks the key. This only declares it in the schema.
        needs = [Depends(HTTPBearer(auto_error=False))] if key and path not in OPEN_PATHS else []
        app.add_api_route(
            path,
            answer,
            methods=[method],
            dependencies=needs + [Depends(service.count_items)] * (method == "POST"),
            responses={"4XX": {"model": messages.Refusal}, "5XX": {"model": messages.Refusal}},
        )
    app.add_exception_handler(HTTPException, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(Guard, key=key, most_bytes=limits.body_bytes)
    app.add_middleware(Measured, metrics=metrics, routes=frozenset(routes))
    return app


def _comments(request: messages.ParseRequest) -> list[Comment]:
    given = [(each.text, each.model_dump()["spans"]) for each in request.texts]
    try:
        return [checked_comment(*each, f"texts.{index}") for index, each in enumerate(given)]
    except UsageError as error:
        raise HTTPException(422, str(error)) from error


async def _refused(_: Request, error: Any) -> Response:
    return refusal(error.status_code, error.detail, error.headers)


async def _invalid(request: Request, error: Any) -> Response:
    """Unlike FastAPI's own answer, this does not send the input back."""
    if "json" not in request.headers.get("content-type", "") and isinstance(error.body, bytes):
        return refusal(422, "Send JSON, with the header 'Content-Type: application/json'.")
    if (first := error.errors()[0])["type"] == "json_invalid":
        return refusal(
            422, f"The body is not JSON: {first['ctx']['error']}, at character {first['loc'][-1]}."
        )
    faults = [
        f"{'.'.join(map(str, each['loc'][1:])) or 'body'}: {each['msg']}" for each in error.errors()[:3]
    ]
    return refusal(422, "; ".join(faults)[:500].encode(errors="replace").decode())
