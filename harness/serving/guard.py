"""What a request must pass before its body is parsed: the key, and the limits on size and time."""

import asyncio
import secrets
from collections.abc import Mapping

from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

OPEN_PATHS = ("/health", "/openapi.json")
_SECONDS_FOR_A_BODY = 30


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """In the shape that OpenAI's clients read."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    return JSONResponse({"error": {"message": message, "type": kind}}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, key: str | None, most_bytes: int) -> None:
        self._app, self._key, self._most_bytes = app, key, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if scope["path"] not in OPEN_PATHS and not self._is_allowed(Headers(scope=scope)):
            answer = refusal(
                401, "Send the key as 'Authorization: Bearer KEY'.", {"WWW-Authenticate": "Bearer"}
            )
            return await answer(scope, receive, send)
        try:
            body = await asyncio.wait_for(self._body(scope, receive), _SECONDS_FOR_A_BODY)
        except TimeoutError:
            body = refusal(408, f"The body did not arrive within {_SECONDS_FOR_A_BODY} seconds.")
        if isinstance(body, bytes):
            await self._while_connected(scope, body, receive, send)
        elif body is not None:
            await body(scope, receive, send)
        return None

    async def _body(self, scope: Scope, receive: Receive) -> bytes | JSONResponse | None:
        """Or a refusal of it, or None if the client has gone."""
        too_large = refusal(413, f"The body is larger than {self._most_bytes:,} bytes, which is the limit.")
        if int(Headers(scope=scope).get("content-length", 0)) > self._most_bytes:
            return too_large
        # Counted as it comes, since a chunked body declares no length.
        body, more = bytearray(), True
        while more:
            if (message := await receive())["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self._most_bytes:
                return too_large
        return bytes(body)

    async def _while_connected(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Clients that time out and ask again would otherwise fill the queue with work for no one."""
        unread: list[Message] = [{"type": "http.request", "body": body}]
        gone = asyncio.ensure_future(receive())

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(gone)

        answered = asyncio.ensure_future(self._app(scope, replay, send))
        try:
            await asyncio.wait([answered, gone], return_when=asyncio.FIRST_COMPLETED)
            if answered.done():
                answered.result()
        finally:
            answered.cancel()
            gone.cancel()

    def _is_allowed(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return self._key is None or (
            scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), self._key.encode())
        )


class Fault(BaseModel):
    message: str
    type: str


class Refusal(BaseModel):
    error: Fault
