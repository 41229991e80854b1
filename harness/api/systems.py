"""A system is a named recipe with typed settings. Its kind decides what it builds."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.api.calibration import Calibration
from harness.api.errors import UsageError, explain, unknown
from harness.api.secrets import public_settings


class System(BaseModel):
    """Subclass it with a field for each setting, and register an instance."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=())

    kind: ClassVar[str] = "similarity"
    other_kinds: ClassVar[Sequence[str]] = ()
    """Further kinds that it serves. `context.kind` says which one `build` is to build for."""

    @abstractmethod
    def build(self, context: Any) -> Any:
        """What the kind's tasks call, such as a scorer or a compressor. `context` is a `Context`."""


@runtime_checkable
class TrainableSystem(Protocol):
    """A system that `harness train` can train. Its `model` setting takes the folder afterwards."""

    def train(self, context: Any, train: Sequence[Any], dev: Sequence[Any], folder: Path) -> None:
        """Learn from the task's examples, and save the result in `folder`."""


@runtime_checkable
class ReadySystem(TrainableSystem, Protocol):
    """A system that a task trains afresh, but that ships a model for new texts."""

    ready: Mapping[str, object]
    """The settings that name that model."""


@runtime_checkable
class TunableSystem(TrainableSystem, Protocol):
    """A system whose training can start from trained weights."""

    def for_training(self, *, on_own_labels: bool) -> System:
        """The system with its defaults for such training."""

    def starting_point(self) -> System | None:
        """The system with the weights that training starts from, if those are trained ones."""


def configured(name: str, system: System, changes: Mapping[str, object]) -> System:
    """A copy of the system with changed settings, which may be given as strings."""
    recipe = type(system)
    for key in changes:
        if key not in recipe.model_fields:
            raise unknown(f"{name} setting", key, recipe.model_fields)
    values = {key: None if value in ("none", "None", "null") else value for key, value in changes.items()}
    try:
        # Only what was set is passed on, so that a validator can tell it from a default.
        own = {key: value for key, value in system if key in system.model_fields_set}
        return recipe.model_validate(own | values)
    except ValidationError as error:
        raise UsageError(f"Bad setting for {name}. {explain(error)}.") from error


def shipped_calibration(system: System) -> Calibration | None:
    """It holds for a class's default settings alone, and no subclass inherits it."""
    changed = system.model_dump(exclude_defaults=True).keys() & public_settings(system)
    return None if changed else vars(type(system)).get("calibration")
