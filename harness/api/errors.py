"""The errors whose message says all that a user needs, so that no traceback is shown."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class HarnessError(Exception):
    """Something went wrong, and the message names the cause."""


class UsageError(HarnessError):
    """A wrong name, setting or file. It stops the whole command."""


class CorpusUnavailableError(UsageError):
    """A corpus is not on disk and could not be downloaded."""


class LoadError(HarnessError):
    """A model or plugin file could not be loaded. Systems that do not need it still run."""


class ExportError(HarnessError):
    """A model cannot be exported, or its export differs from it."""


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    choices = sorted(known)
    guess = "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, choices, n=1))
    return UsageError(f"Unknown {what} '{name}'.{guess} Choose from: {', '.join(choices) or '(none)'}.")


def explain(error: BaseException) -> str:
    """One line about any exception."""
    if isinstance(error, HarnessError):
        return str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        return f"{place}: {first['msg']}" if place else first["msg"]
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])
