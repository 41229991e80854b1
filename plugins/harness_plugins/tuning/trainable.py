"""What the settings of the systems that train have in common."""

from typing import Any

from pydantic import SerializerFunctionWrapHandler, model_serializer

from harness import System, UsageError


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
