"""The errors whose message says all that a user needs, so that no traceback is shown."""

import errno
import os
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from pydantic import ValidationError

_LEFT_OUT_OF_SERVING = (
    "jinja2",
    "onnx",
    "onnxscript",
    "sentence_transformers",
    "sklearn",
    "torch",
    "transformers",
)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class HarnessError(Exception):
    """Something went wrong, and the message names the cause."""


class UsageError(HarnessError):
    """A wrong name, setting or file. It stops the whole command."""


class CorpusUnavailableError(UsageError):
    """A corpus is not on disk and could not be downloaded."""


class NotTrainedError(UsageError):
    """A system that learns was asked for answers before it had."""


class LoadError(HarnessError):
    """A model or plugin file could not be loaded. Systems that do not need it still run."""


class ExportError(HarnessError):
    """A model cannot be exported, or its export differs from it."""


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    choices = sorted(known)
    guess = "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, choices, n=1))
    return UsageError(f"Unknown {what} '{name}'.{guess} Choose from: {', '.join(choices) or '(none)'}.")


def needs_full_install(error: BaseException) -> bool:
    return isinstance(error, ModuleNotFoundError) and error.name in _LEFT_OUT_OF_SERVING


def explain(error: BaseException) -> str:
    """One line about any exception."""
    if isinstance(error, HarnessError):
        return str(error)
    if needs_full_install(error):
        return f"{error}. The install without torch only runs bundles. For the rest, run `pip install .`"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        return f"{place}: {first['msg']}" if place else first["msg"]
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])


def full_disk_behind(error: BaseException) -> OSError | None:
    """Libraries wrap it in errors of their own, and those in Rust or C++ keep only its message."""
    for cause in _causes(error):
        if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
            return cause
    # Our own messages may quote a user's text.
    messages = " ".join(str(cause) for cause in _causes(error) if not isinstance(cause, HarnessError))
    return next((OSError(n, os.strerror(n)) for n in _NO_ROOM if os.strerror(n) in messages), None)


def raise_if_disk_full(error: BaseException) -> None:
    """Call it before blaming a system for an error. A full disk stops the whole command."""
    if full := full_disk_behind(error):
        raise full from None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        seen.append(error)
        yield error
        error = error.__cause__ or error.__context__
