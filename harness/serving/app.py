"""The server's own routes, and the mounting of those that the kinds describe."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from harness.api.errors import UsageError, explain
from harness.api.kinds import Kind, Route
from harness.engine.deployed import Deployed
from harness.engine.registry import DISTRIBUTION
from harness.serving.batcher import Batcher, QueueFullError, Work
from harness.serving.guard import OPEN_PATHS, Guard, Refusal, refusal
from harness.serving.metrics import Measured, Metrics

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    body_bytes: int
    items: int
    queue: int


class _Service:
    def __init__(self, systems: Sequence[tuple[str, Deployed]], limits: Limits, metrics: Metrics) -> None:
        self._systems, self._limits, self._metrics = systems, limits, metrics
        self._batcher = Batcher(limits.queue, metrics.batches.observe)
        metrics.waiting.set_function(lambda: len(self._batcher.waiting))

    def endpoint(self, kind: str, route: Route) -> Callable[..., Any]:
        """A request only picks among what was loaded at the start."""
        able = {name: system for name, system in self._systems if system.kind == kind and route.suits(system)}

        def work_of(system: Deployed) -> Work:
            return partial(system.call, route.answer, system)

        shared = {name: work_of(system) for name, system in able.items() if system.is_batch_independent}

        async def answer(request: Any, raw: Request) -> Any:
            if not able:
                raise HTTPException(404, "No loaded system answers this route. /info lists them.")
            if (wanted := getattr(request, "model", None)) is not None and wanted not in able:
                raise HTTPException(404, f"Unknown model {wanted!r}. Choose from: {', '.join(able)}.")
            name = wanted or next(iter(able))
            try:
                items = await run_in_threadpool(route.items, request)
                # The batcher merges only requests that bring the same work.
                work = shared.get(name) or work_of(able[name])
                return route.reply(
                    name, request, await self._results(name, work, items, len(await raw.body()))
                )
            except UsageError as error:
                raise HTTPException(422, str(error)) from error

        answer.__annotations__.update({"request": route.request, "return": route.response})
        answer.__name__, answer.__doc__ = route.path.rpartition("/")[2], route.summary
        return answer

    async def health(self) -> dict[str, str]:
        """It answers however long the queue is, and needs no key."""
        return {"status": "ok"}

    async def info(self) -> dict[str, Any]:
        """The loaded systems, and the limits."""
        models = [system.describe() | {"name": name} for name, system in self._systems]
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
        lists = (
            [value for value in body.values() if isinstance(value, list)] if isinstance(body, dict) else []
        )
        if (items := max(map(len, lists), default=0)) > self._limits.items:
            raise HTTPException(422, f"There are {items:,} items, and the limit is {self._limits.items:,}.")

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


def create_app(
    kinds: Mapping[str, Kind], systems: Sequence[tuple[str, Deployed]], limits: Limits, key: str | None
) -> FastAPI:
    metrics = Metrics()
    service = _Service(systems, limits, metrics)
    # The documentation pages would load scripts from other hosts.
    app = FastAPI(title=DISTRIBUTION, version=version(DISTRIBUTION), docs_url=None, redoc_url=None)
    routes: dict[str, tuple[str, Callable[..., Any]]] = {
        "/health": ("GET", service.health),
        "/info": ("GET", service.info),
        "/metrics": ("GET", service.metrics),
    }
    for name, kind in kinds.items():
        try:
            for route in kind.routes():
                routes.setdefault(route.path, ("POST", service.endpoint(name, route)))
        except Exception as error:
            log.warning("Skipping the broken routes of the kind %s. %s", name, explain(error))
    for path, (method, answer) in routes.items():
        # The guard checks the key. This only declares it in the schema.
        needs = [Depends(HTTPBearer(auto_error=False))] if key and path not in OPEN_PATHS else []
        app.add_api_route(
            path,
            answer,
            methods=[method],
            dependencies=needs + [Depends(service.count_items)] * (method == "POST"),
            responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}},
        )
    app.add_exception_handler(HTTPException, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(Guard, key=key, most_bytes=limits.body_bytes)
    app.add_middleware(Measured, metrics=metrics, routes=frozenset(routes))
    return app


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
        f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in error.errors()[:3]
    ]
    return refusal(422, "; ".join(faults)[:500].encode(errors="replace").decode())
