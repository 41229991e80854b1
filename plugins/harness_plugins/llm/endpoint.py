"""Reaching an endpoint through the official client, which retries and obeys Retry-After."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator

from harness import HarnessError, Secret, System, UsageError

if TYPE_CHECKING:
    from openai import OpenAI

_SHORTEST_KEY = 8
"""Local servers take any word as a key, and such a word may well stand in a reply."""


def reason(error: Exception) -> str:
    """With the server's own words, which the client may leave out of its message."""
    said = str(getattr(error, "body", None) or "")
    return str(error) if said in str(error) else f"{error}, {said}"


class Endpoint(System):
    base_url: str | None = None
    """Such as http://127.0.0.1:8080/v1. There is no default, so that nothing is sent unasked."""
    model: str | None = None
    api_key: Secret | None = None
    """In place of the variable OPENAI_API_KEY."""
    # These change no answer, so results do not record them.
    retries: NonNegativeInt = Field(default=5, exclude=True)
    timeout: PositiveFloat = Field(default=300, exclude=True)
    """In seconds, for one attempt."""

    @field_validator("base_url")
    @classmethod
    def _is_plain_address(cls, given: str | None) -> str | None:
        parts = urlsplit(given or "")
        if given is not None and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError("it must begin with http:// or https://")
        if "@" in parts.netloc or parts.query:
            raise ValueError("it is recorded, so it may hold no password or query. Set OPENAI_API_KEY")
        return given and given.rstrip("/")

    def client(self, name: str) -> "OpenAI":
        """It sends nothing yet."""
        if not (self.base_url and self.model):
            raise UsageError(
                f"{name} sends texts only to an endpoint that you name, as in "
                f"--set {name}.base_url=http://127.0.0.1:8080/v1 --set {name}.model=NAME"
            )
        try:
            from openai import OpenAI
        except ImportError:
            raise UsageError(f"{name} needs the extra 'llm'. Install with `pip install '.[llm]'`.") from None
        return OpenAI(
            base_url=self.base_url,
            api_key=self._key or "none",
            max_retries=self.retries,
            timeout=self.timeout,
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Errors name the endpoint, and never the key, which a server may quote."""
        from openai import APIError

        try:
            yield
        except APIError as error:
            advice = " Check OPENAI_API_KEY." if getattr(error, "status_code", None) == 401 else ""
            cause = self.without_key(reason(error))[:300].rstrip(".")
            raise HarnessError(
                f"{self.base_url} failed: {cause}.{advice} The answers so far are kept."
            ) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise HarnessError(
                f"{self.base_url} does not answer as OpenAI's API does. Does base_url lack /v1?"
            ) from None

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else text

    @property
    def _key(self) -> str:
        return (
            self.api_key.get_secret_value() if self.api_key else os.environ.get("OPENAI_API_KEY", "")
        ).strip()
