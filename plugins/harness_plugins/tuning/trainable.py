"""What the settings of the systems that train have in common."""

from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from harness import System, UsageError

_BASES = {"base_model", "encoder_model"}


class Trainable(System):
    """Either `model` is set, or the others are settings for training."""

    model: str | None = None
    """A trained folder, which is then used as it is."""

    @model_serializer(mode="wrap")
    def _settings_that_count(self, dump: SerializerFunctionWrapHandler) -> Any:
        return dump(self) if self.model is None else {"model": self.model}

    def _trained_folder(self, name: str) -> str | None:
        if self.model is not None and (ignored := sorted(self.model_fields_set - {"model"})):
            raise UsageError(f"{name}.{ignored[0]} is a setting for training, but '{self.model}' is trained.")
        return self.model

    def _check_untrained(self, name: str) -> None:
        if self.model is not None:
            raise UsageError(f"{name}.model names a trained model, and training starts afresh.")


class Shipped(System):
    """A system that comes with trained weights, which `harness train` can tune further.

    Its settings for training are excluded from results, which would otherwise claim them of a model that was
    trained with others.
    """

    name: ClassVar[str]

    model: str | None = None
    start: str | None = Field(default=None, exclude=True)
    """The weights that training starts from: `shipped`, a trained folder, or `base` for the untuned model."""

    def for_training(self, *, on_own_labels: bool) -> Self:
        """A user's labels are too few to learn from alone, so by default they tune the shipped weights."""
        if not on_own_labels or self.start or self.model_fields_set & _BASES:
            return self
        return self.model_copy(update={"start": "shipped"})

    def starting_point(self) -> Self | None:
        """The system as it answers before training, unless training starts from the untuned model."""
        if self.start in (None, "base"):
            return None
        return type(self)(**self.model_dump() | {"model": None if self.start == "shipped" else self.start})

    def _refuse_training_settings(self) -> None:
        refuse_training_settings(self, self.name)

    def _start_folder(self, shipped: Path) -> Path | None:
        """None if training starts from the untuned model."""
        if self.model is not None:
            raise UsageError(
                f"{self.name}.model names a trained model. To train it further, set {self.name}.start."
            )
        if self.start in (None, "base"):
            return None
        if bases := sorted(self.model_fields_set & _BASES):
            raise UsageError(f"{self.name}.start names weights that have their own {bases[0]}. Set only one.")
        return shipped / self.name if self.start == "shipped" else Path(str(self.start)).expanduser()


def refuse_training_settings(system: System, name: str) -> None:
    """For a system that a run never trains. Its settings for training are those excluded from results."""
    for key, field in type(system).model_fields.items():
        if field.exclude and getattr(system, key) != field.default:
            raise UsageError(f"{name}.{key} is a setting for `harness train`. A run trains no {name}.")


def untrained_export(name: str) -> UsageError:
    return UsageError(
        f"{name} must be trained before it is exported. "
        f"Run `harness train {name} --out DIR`, and export that folder."
    )
