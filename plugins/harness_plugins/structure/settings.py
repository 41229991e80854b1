"""The structure systems' settings. Each default is a budget for two cores; `preset=paper` is the paper's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from harness import ArgumentGraph, Context, StructurePredictor
from harness_plugins.bases import StructureSystem
from harness_plugins.encoders.pretrained import BERT
from harness_plugins.tuning.trainable import Trainable

DEBERTA = "cross-encoder/nli-deberta-v3-base"

Share = Annotated[float, Field(ge=0, lt=1)]
Variant = Literal["basic", "full", "strict"]
Criterion = Literal["average", "links", "types", "last"]


class Structure(StructureSystem):
    """A structure predictor as it comes. The default links each proposition to the one before it."""

    structure_predictor: str = "previous"

    def build(self, context: Context) -> StructurePredictor:
        return context.structure_predictor(self.structure_predictor)


class Learned(Trainable, StructureSystem):
    """What the settings of the learned parsers have in common."""

    name: ClassVar[str]
    """Of the system, and of its structure predictor."""
    if_unsaved: ClassVar[Mapping[str, Any]] = {}
    """What a trained folder was made with, if it is older than one of these settings."""

    preset: Literal["default", "paper"] = "default"
    epochs: PositiveInt
    patience: PositiveInt | None = None
    folds: PositiveInt = 1
    """With more than one, a network is trained for each fold of the train and dev comments together."""
    select: Criterion = "average"
    """Which epoch to keep, by its F1 on the held-out comments."""

    @classmethod
    def paper(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The published schedule. Our own parsers have only their default."""
        return {}

    @classmethod
    def presets(cls, given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        return {"paper": cls.paper(given)}

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return cls.presets(given).get(str(given.get("preset")), {}) | given

    def shortened(self) -> str | None:
        """The settings that give less training than the paper's."""
        own = dict(self)
        paper = self.paper(own)
        less = [
            f"{key} {own[key]} (paper: {paper[key] or 'all'})"
            for key in ("epochs", "patience", "folds", "tuned_layers", "units")
            if key in paper and own[key] is not None and (paper[key] is None or own[key] < paper[key])
        ]
        return ", ".join(less) or None

    def build(self, context: Context) -> StructurePredictor:
        if (folder := self._trained_folder(self.name)) is None:
            return context.structure_predictor(self.name, settings=self)
        return context.structure_predictor(self.name, folder)

    def train(
        self, context: Context, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph], folder: Path
    ) -> None:
        self._check_untrained(self.name)
        parser: Any = self.build(context)
        parser.fit_raw(train, dev)
        parser.save(folder)


class Descent(Learned):
    """A parser that is trained by gradient descent."""

    batch: PositiveInt
    """Comments in a step."""
    rate: PositiveFloat
    dropout: Share


class Svm(Learned):
    """Niculae's structured SVM, with joint inference."""

    name: ClassVar[str] = "svm_strict"

    epochs: PositiveInt = 100
    select: Criterion = "last"
    variant: Variant = "strict"
    c: PositiveFloat | None = None
    """None is the paper's: 0.3 for basic, and 0.1 for the others."""
    vectors: str | None = None

    @classmethod
    def paper(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"epochs": 100, "select": "last"}


class OnWords(Descent):
    """A network that reads word vectors."""

    if_unsaved: ClassVar[Mapping[str, Any]] = {"random_unknowns": False}

    vectors: str | None = None
    random_unknowns: bool = True
    """Each word that the vectors lack gets a random one. With zeros, CDCP's `__URL__` is a blank."""


class Rnn(OnWords):
    """Niculae's structured RNN."""

    name: ClassVar[str] = "rnn_basic"

    epochs: PositiveInt = 25
    batch: PositiveInt = 1
    rate: PositiveFloat = 1e-3
    dropout: Share = 0.25
    variant: Variant = "basic"
    link_weight: PositiveFloat = 8
    """Of a missed link, in `basic`. At the paper's 1, nearly every pair settles just below a link."""

    @classmethod
    def paper(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        by_variant: dict[str, Any] = {"full": {"epochs": 100}, "strict": {"epochs": 10, "dropout": 0.2}}
        return {
            "epochs": 25,
            "select": "last",
            "link_weight": 1,
            **by_variant.get(given.get("variant", ""), {}),
        }


class DeepResidual(OnWords):
    """Galassi's residual pair network, at the epoch that is best on links."""

    name: ClassVar[str] = "deep_residual_lg"
    residual: ClassVar[bool] = True

    epochs: PositiveInt = 80
    select: Criterion = "links"
    batch: PositiveInt = 8
    rate: PositiveFloat = 5e-3
    dropout: Share = 0.1
    tune_threshold: bool = True
    """In a short run, few links reach the paper's threshold of a half."""

    @classmethod
    def paper(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        # The paper stops by patience alone, so this many epochs are only a ceiling.
        return {"epochs": 2000, "patience": 200, "tune_threshold": False}


class DeepBasic(DeepResidual):
    """Galassi's pair network without skip connections, at the epoch that is best on types."""

    name: ClassVar[str] = "deep_basic_pg"
    residual: ClassVar[bool] = False

    epochs: PositiveInt = 100
    select: Criterion = "types"


class Tsp(Descent):
    """Morio's task-specific parameterisation with biaffine attention."""

    name: ClassVar[str] = "tsp_plba"

    epochs: PositiveInt = 30
    units: PositiveInt = 200
    """Of the shared LSTM, each way. The other layers are in proportion."""
    batch: PositiveInt = 8
    rate: PositiveFloat = 1.2e-3
    dropout: Share = 0.45
    vectors: str | None = None
    encoder_model: str = BERT
    tune_threshold: bool = True
    autocast: bool = True

    @classmethod
    def paper(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"epochs": 100, "units": 400, "batch": 16, "tune_threshold": False}


class Plba(Descent):
    """Chen's two fine-tuned BERTs, with an MLP for types and biaffine attention for links."""

    name: ClassVar[str] = "plba"

    epochs: PositiveInt = 6
    batch: PositiveInt = 4
    rate: PositiveFloat = 1e-4
    dropout: Share = 0.25
    encoder_model: str = BERT
    tuned_layers: PositiveInt | None = 2
    """None fine-tunes the whole encoder."""
    link_weight: PositiveFloat = 60
    autocast: bool = True

    @classmethod
    def paper(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"epochs": 100, "batch": 16, "folds": 3, "tuned_layers": None}


class Ours(Descent):
    """The head that our two parsers share, with a switch for each of its parts."""

    select: Criterion = "last"
    encoder_model: str = "FacebookAI/roberta-base"
    distance: bool = True
    type_pairs: bool = True
    recurrence: bool = True
    surface: bool = True
    neighbours: bool = True
    transitivity: bool = True


class Fast(Ours):
    """Ours on a frozen encoder. It trains in minutes, and `model=shipped` is ready for new text."""

    name: ClassVar[str] = "plba_fast"
    ready: ClassVar[Mapping[str, object]] = {"model": "shipped"}
    """The settings under which it needs no training."""

    epochs: PositiveInt = 12
    folds: PositiveInt = 5
    batch: PositiveInt = 16
    rate: PositiveFloat = 2e-3
    dropout: Share = 0.3
    preset: Literal["default", "paper", "adapted"] = "default"  # type: ignore[assignment]
    """`adapted` is the shipped parser's."""
    adapter_epochs: NonNegativeInt = 0
    """Of adapting the encoder to boundaries and types, before the heads are trained."""
    variations: bool = False
    """Whether to train on short, untidy and joined comments too, which are made from the given ones."""
    autocast: bool = True

    @classmethod
    def presets(cls, given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        adapted = {"encoder_model": DEBERTA, "adapter_epochs": 4, "variations": True}
        return {"adapted": adapted | {"dropout": 0.5, "epochs": 16}}


class Joint(Ours):
    """Ours at full strength, with one fine-tuned encoder for types and links."""

    name: ClassVar[str] = "plba_joint"

    epochs: PositiveInt = 3
    head_epochs: NonNegativeInt = 4
    """Of the heads alone, before the encoder is tuned."""
    batch: PositiveInt = 4
    rate: PositiveFloat = 1e-3
    dropout: Share = 0.3
    encoder_rate: PositiveFloat = 1e-4
    tuned_layers: PositiveInt | None = 4
    heads: PositiveInt = 6
    autocast: bool = True


LEARNED = (Svm(), Rnn(), DeepBasic(), DeepResidual(), Tsp(), Plba(), Fast(), Joint())
