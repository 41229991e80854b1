"""The JSON file in which a trained folder describes its weights."""

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ValidationError

from harness import LoadError


class SavedConfig(BaseModel):
    file_name: ClassVar[str]
    description: ClassVar[str]
    """What the folder holds, for messages."""
    command: ClassVar[str] = "harness train"

    format_version: Literal[1] = 1

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / cls.file_name).read_bytes())
        except (OSError, ValidationError) as error:
            raise LoadError(
                f"{folder} holds no {cls.description} that this release can read. `{cls.command}` makes one."
            ) from error

    def write(self, folder: Path) -> None:
        (folder / self.file_name).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")
