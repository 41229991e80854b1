"""What a request must pass before its body is parsed: the key, and the limit on size."""

import secrets
from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OPEN = ("/health", "/openapi.json")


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
        if scope["path"] not in _OPEN and not self._is_allowed(Headers(scope=scope)):
            answer = refusal(
                401, "Send the key as 'Authorization: Bearer KEY'.", {"WWW-Authenticate": "Bearer"}
            )
            return await answer(scope, receive, send)
        too_large = refusal(413, f"The body is larger than {self._most_bytes:,} bytes, which is the limit.")
        if int(Headers(scope=scope).get("content-length", 0)) > self._most_bytes:
            return await too_large(scope, receive, send)
        # Counted as it comes, since a chunked body declares no length.
        body, more = bytearray(), True
        while more:
            if (message := await receive())["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self._most_bytes:
                return await too_large(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)

    def _is_allowed(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return self._key is None or (
            scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), self._key.encode())
        )
