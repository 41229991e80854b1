"""What Prometheus is told."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        self.requests = Counter("harness_requests", "Requests answered.", ["route", "status"], registry=own)
        self.seconds = Histogram("harness_request_seconds", "Time to an answer.", ["route"], registry=own)
        self.items = Counter("harness_items", "Pairs and texts answered.", ["model"], registry=own)
        self.waiting = Gauge("harness_waiting_requests", "Requests in the queue.", registry=own)
        sizes = [2**power for power in range(9)]
        self.batches = Histogram(
            "harness_batch_requests", "Requests in a batch.", buckets=sizes, registry=own
        )


class Measured:
    def __init__(self, app: ASGIApp, metrics: Metrics, routes: frozenset[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Any other path would let clients make labels without end.
        route, started = scope["path"] if scope.get("path") in self._routes else "other", time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, counted)
