"""An example plugin. Every command imports this module, so it loads nothing heavy."""

from collections.abc import Callable

import harness
from harness_example.components import FirstIsClaim, LongWords, MaxPooler, Trigrams
from harness_plugins import Reweighted


@harness.hookimpl
def register_encoders(register: Callable[..., None]) -> None:
    register("trigrams", Trigrams)


@harness.hookimpl
def register_compressors(register: Callable[..., None]) -> None:
    register("long_words", LongWords)


@harness.hookimpl
def register_poolers(register: Callable[..., None]) -> None:
    register("weighted_max", MaxPooler)


@harness.hookimpl
def register_structure_predictors(register: Callable[..., None]) -> None:
    register("first_is_claim", FirstIsClaim)


@harness.hookimpl
def register_systems(register: Callable[..., None]) -> None:
    # The recipe and its pooler, `mean`, are built in.
    register("example", Reweighted(encoder="trigrams", compressor="long_words"))
