"""A prompt: instructions, and then a question with placeholders such as {text}."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import UsageError, read_text

_DEFAULTS = Path(__file__).with_name("prompts")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_LIKE_A_PATH = re.compile(r"\S*|.*(\.\w{2,6}|/)")
_OPTIONAL = ("topic", "types", "link_types")


@dataclass(frozen=True)
class Prompt:
    instructions: str
    question: str
    """From the first line with a placeholder. It is asked of each example too."""

    @classmethod
    def read(cls, given: str | None, kind: str) -> "Prompt":
        """`given` is a file, a folder with a file KIND.txt, or the prompt itself."""
        default = cls._split(read_text(_DEFAULTS / f"{kind}.txt"))
        if given is None:
            return default
        path = Path(os.path.expanduser(given))  # noqa: PTH111
        if os.access(path, os.F_OK):
            own = cls._split(read_text(path / f"{kind}.txt" if path.is_dir() else path))
        elif _LIKE_A_PATH.fullmatch(given):
            raise UsageError(f"llm.prompt names no file or folder: {given}")
        else:
            own = cls._split(given)
        if own.question:
            _check_placeholders(own.question, _PLACEHOLDER.findall(default.question), kind)
        return cls(own.instructions, own.question or default.question)

    def asked(self, fields: Mapping[str, str]) -> str:
        """In one pass, so that braces in a user's text stay as they are."""
        return _PLACEHOLDER.sub(lambda found: fields[found[1]], self.question)

    @classmethod
    def _split(cls, text: str) -> "Prompt":
        found = _PLACEHOLDER.search(text)
        start = text.rfind("\n", 0, found.start()) + 1 if found else len(text)
        return cls(text[:start].strip(), text[start:].strip())


def _check_placeholders(question: str, known: Collection[str], kind: str) -> None:
    if stray := [name for name in _PLACEHOLDER.findall(question) if name not in known]:
        offered = ", ".join(f"{{{name}}}" for name in known)
        raise UsageError(f"llm.prompt has {{{stray[0]}}}, but a prompt for {kind} can have only {offered}.")
    if missing := [name for name in known if name not in _OPTIONAL and f"{{{name}}}" not in question]:
        raise UsageError(f"llm.prompt lacks {{{missing[0]}}}, so the model would never see that text.")
