"""Settings such as API keys, which a system is given but which are written nowhere."""

import re
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, SecretStr
from pydantic.alias_generators import to_snake

Secret = SecretStr
"""The type of a secret setting. `get_secret_value()` gives its text."""

_SECRET_NAME = re.compile(
    r"(^|_)((api|access|account|auth|licen[cs]e|private|secret|subscription)_?key"
    r"|token|secret|password|passphrase|credentials?|authorization)$"
)
# A tokenizer's special tokens change results, so they must be recorded.
_SPECIAL_TOKEN = re.compile(r"(^|_)(bos|cls|end|eos|mask|pad|sep|separator|special|start|stop|unk)_token$")


def is_secret(name: object, value: object) -> bool:
    if isinstance(value, str):
        words = to_snake(str(name))
        return bool(_SECRET_NAME.search(words)) and not _SPECIAL_TOKEN.search(words)
    return isinstance(value, Secret)


def public_settings(settings: BaseModel) -> dict[str, Any]:
    """As JSON values, without the secrets at any depth."""
    # Only the values as Python objects tell a `Secret` from a text.
    values, dumped = settings.model_dump(), settings.model_dump(mode="json")
    options = {name for name, field in type(settings).model_fields.items() if _is_option(field.annotation)}
    return {
        name: _without_secrets(values.get(name), dumped[name])
        for name in dumped
        if name in options or not is_secret(name, values.get(name))
    }


def secret_settings(settings: BaseModel) -> dict[str, object]:
    """Those that are or hold a secret, whole."""
    public, values = public_settings(settings), settings.model_dump()
    return {
        name: values[name]
        for name, dumped in settings.model_dump(mode="json").items()
        if name not in public or public[name] != dumped
    }


def _is_option(annotation: object) -> bool:
    """One of a few known values, such as `token: Literal["first", "last"]`, is no secret."""
    return Literal in map(get_origin, (annotation, *get_args(annotation)))


def _without_secrets(value: object, dumped: Any) -> Any:
    if isinstance(value, Mapping) and isinstance(dumped, dict):
        named = zip(dumped, value.values(), strict=False)
        return {name: _without_secrets(own, dumped[name]) for name, own in named if not is_secret(name, own)}
    if isinstance(value, list | tuple) and isinstance(dumped, list):
        parts = zip(value, dumped, strict=False)
        return [_without_secrets(own, part) for own, part in parts if not isinstance(own, Secret)]
    return dumped
