"""The server's own routes, and the mounting of those that the kinds describe."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from harness.api.errors import UsageError, explain
from harness.api.kinds import Kind, Route
from harness.engine.registry import DISTRIBUTION
from harness.serving.access_log import AccessLog
from harness.serving.batcher import Batcher, Queued, QueueFullError, Work
from harness.serving.bodies import parse_body
from harness.serving.guard import OPEN_PATHS, Guard, Refusal, refusal
from harness.serving.loading import Served
from harness.serving.metrics import FACTS, REQUEST_ID, Measured, Metrics

log = logging.getLogger(__name__)

_SMALL_BODY_BYTES = 2**14


@dataclass(frozen=True)
class Limits:
    body_bytes: int
    items: int
    queue: int


class _Service:
    def __init__(self, systems: Sequence[Served], limits: Limits, metrics: Metrics) -> None:
        self._systems, self._limits, self._metrics = systems, limits, metrics
        self._batcher = Batcher(limits.queue, metrics.batches.observe)
        self._large_bodies = ThreadPoolExecutor(1)
        self._openai_models: dict[str, Work] = {}
        # A bundle's hash is that of the files that were loaded, whatever happens to them later.
        self._described = [each.system.describe() | {"name": each.name} for each in systems]
        self._started = int(time.time())
        metrics.waiting.set_function(lambda: len(self._batcher.waiting))

    def endpoint(self, kind: str, route: Route) -> Callable[[Request], Awaitable[Response]]:
        """A request only picks among what was loaded at the start."""
        suited = [
            each for each in self._systems if each.system.builder.kind == kind and route.suits(each.system)
        ]
        able = {
            each.name: Work(
                partial(each.system.call, route.answer, each.system), each.system.is_batch_independent
            )
            for each in suited
        }
        names = {each.alias: each.name for each in suited[::-1]} | {name: name for name in able}
        if route.path.startswith("/v1/"):
            self._openai_models |= able

        def read(body: bytes) -> tuple[str, BaseModel, Queued]:
            request = parse_body(body, route.request, self._limits.items)
            if not able:
                raise HTTPException(404, "No loaded system answers this route. /info lists them.")
            if (wanted := getattr(request, "model", None)) is not None and wanted not in names:
                raise HTTPException(404, f"Unknown model {wanted!r}. Choose from: {', '.join(able)}.")
            name = names[wanted] if wanted else next(iter(able))
            return name, request, Queued(able[name], route.items(request))

        def write(name: str, request: BaseModel, results: Sequence[Any]) -> Response:
            reply = route.response.model_validate(route.reply(name, request, results), from_attributes=True)
            return Response(reply.model_dump_json(by_alias=True), media_type="application/json")

        async def answer(raw: Request) -> Response:
            if "json" not in raw.headers.get("content-type", "").partition(";")[0].lower():
                raise HTTPException(422, "Send JSON, with the header 'Content-Type: application/json'.")
            body = await raw.body()
            # Large bodies take turns on one thread. On many, they would keep Python's lock from the loop.
            threads = self._large_bodies if len(body) > _SMALL_BODY_BYTES else None
            off_the_loop = partial(asyncio.get_running_loop().run_in_executor, threads)
            try:
                name, request, queued = await off_the_loop(read, body)
                (facts := raw.scope[FACTS]).update(model=name, items=len(queued.items))
                results = await self._results(name, queued, facts["request_id"])
                return await off_the_loop(write, name, request, results)
            except UsageError as error:
                raise HTTPException(422, str(error)) from error

        return answer

    async def health(self) -> dict[str, str]:
        """It answers however long the queue is, and needs no key."""
        return {"status": "ok"}

    async def info(self) -> dict[str, Any]:
        """The loaded systems, and the limits."""
        return {"version": version(DISTRIBUTION), "models": self._described, "limits": asdict(self._limits)}

    async def models(self) -> dict[str, Any]:
        """The systems that OpenAI's clients can name, in the shape that they expect."""
        facts = {"object": "model", "created": self._started, "owned_by": DISTRIBUTION}
        return {"object": "list", "data": [{"id": name, **facts} for name in self._openai_models]}

    async def metrics(self) -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def _results(self, name: str, queued: Queued, request_id: str) -> Sequence[Any]:
        try:
            results = await self._batcher.submit(queued)
        except QueueFullError:
            raise HTTPException(429, "The queue is full. Try again soon.", {"Retry-After": "1"}) from None
        except Exception as error:
            log.exception("%s failed. The request's id is %s.", name, request_id)
            raise HTTPException(500, f"{name} failed on this request. The server's log says why.") from error
        self._metrics.items.labels(name).inc(len(results))
        return results


def create_app(
    kinds: Mapping[str, Kind],
    systems: Sequence[Served],
    limits: Limits,
    key: str | None,
    access_log: AccessLog,
    origins: Sequence[str],
) -> FastAPI:
    metrics = Metrics()
    service = _Service(systems, limits, metrics)
    # The documentation pages would load scripts from other hosts.
    app = FastAPI(title=DISTRIBUTION, version=version(DISTRIBUTION), docs_url=None, redoc_url=None)
    routes: dict[str, tuple[str, Callable[..., Any]]] = {
        "/health": ("GET", service.health),
        "/info": ("GET", service.info),
        "/metrics": ("GET", service.metrics),
        "/v1/models": ("GET", service.models),
    }
    for name, kind in kinds.items():
        try:
            for route in kind.routes():
                if route.path not in routes:
                    # FastAPI would parse the body on the event loop. This plain route is matched first.
                    app.add_route(
                        route.path, service.endpoint(name, route), ["POST"], include_in_schema=False
                    )
                    routes[route.path] = "POST", _signature(route)
        except Exception as error:
            log.warning("Skipping the broken routes of the kind %s. %s", name, explain(error))
    for path, (method, answer) in routes.items():
        # The guard checks the key. This only declares it in the schema.
        needs = [Depends(HTTPBearer(auto_error=False))] if key and path not in OPEN_PATHS else []
        app.add_api_route(
            path,
            answer,
            methods=[method],
            dependencies=needs,
            responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}},
        )
    app.add_api_route("/health", service.health, methods=["HEAD"], include_in_schema=False)
    app.add_exception_handler(HTTPException, _refused)
    app.add_middleware(Guard, key=key, most_bytes=limits.body_bytes)
    if origins:
        # Outside the guard, as a browser sends no key when it asks what is allowed.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin.rstrip("/") for origin in origins],
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=[REQUEST_ID, "Retry-After"],
        )
    app.add_middleware(Measured, metrics=metrics, log=access_log, routes=frozenset(routes))
    return app


def _signature(route: Route) -> Callable[..., Any]:
    """A function that is never called, from which FastAPI writes the route's schema."""

    def described(request: Any) -> Any: ...

    described.__annotations__.update({"request": route.request, "return": route.response})
    described.__name__, described.__doc__ = route.path.rpartition("/")[2], route.summary
    return described


async def _refused(_: Request, error: Any) -> Response:
    return refusal(error.status_code, error.detail, error.headers)
