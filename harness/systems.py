"""A system is a named recipe with typed settings. Its kind decides what it builds."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.components import Floats
from harness.errors import UsageError, explain, unknown

if TYPE_CHECKING:
    from harness.context import Context


class System(BaseModel):
    """Subclass it with a field for each setting, and register an instance."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=())

    kind: ClassVar[str] = "similarity"

    @abstractmethod
    def build(self, context: "Context") -> Any:
        """A `PairScorer`, `Compressor` or `StructurePredictor`: for similarity, compression or structure."""


@runtime_checkable
class TrainableSystem(Protocol):
    """A system that `harness train` can train. Its `model` setting takes the folder afterwards."""

    def train(self, context: "Context", train: Sequence[Any], dev: Sequence[Any], folder: Path) -> None:
        """Learn from the task's examples, and save the result in `folder`."""


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    topic: str | None = None


@dataclass(frozen=True)
class LabelledPair:
    pair: Pair
    similar: bool
    grade: float
    """Higher is more alike, on the corpus's own scale."""


@dataclass(frozen=True)
class Compression:
    """A sentence and its reference compression."""

    sentence: str
    compression: str


class PairScorer(Protocol):
    def score(self, pairs: Sequence[Pair]) -> Floats:
        """A score for each pair. Thresholds are sought between 0 and 1."""


@runtime_checkable
class TunableScorer(Protocol):
    """A scorer with alternatives that the task chooses among on dev data."""

    grid: Sequence[Mapping[str, float]]

    def score_grid(self, pairs: Sequence[Pair]) -> Floats:
        """Scores of shape (grid, pairs), in one call so that the alternatives share their work."""


@runtime_checkable
class SupervisedScorer(Protocol):
    """A scorer that learns from labels. The task builds and fits one for each fold."""

    def fit(self, train: Sequence[LabelledPair], dev: Sequence[LabelledPair]) -> None: ...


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
