"""Why a user's text gets no answer from a model."""

from collections.abc import Callable
from enum import Enum

from harness.texts.placeholders import is_placeholder


class SetAside(Enum):
    EMPTY = "The text is empty."
    PLACEHOLDER = 'A placeholder, such as "n/a" or "see attached", is no argument. It is set apart.'
    UNREADABLE = "The model cannot read a text in another language or script, or one of emoji alone."


def screen(text: str, can_read: Callable[[str], bool] = lambda _: True) -> SetAside | None:
    """Of a clean text. None if it is an argument that the model can read."""
    if not text:
        return SetAside.EMPTY
    if is_placeholder(text):
        return SetAside.PLACEHOLDER
    return None if can_read(text) else SetAside.UNREADABLE
