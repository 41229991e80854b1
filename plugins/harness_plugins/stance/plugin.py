"""Announces the stance systems."""

from collections.abc import Callable

from harness import System, hookimpl
from harness_plugins.stance.systems import NliStance, StanceSmall


@hookimpl
def register_systems(register: Callable[[str, System], None]) -> None:
    register("nli_stance", NliStance())
    register("stance_small", StanceSmall())


@hookimpl
def register_defaults(register: Callable[[str, str], None]) -> None:
    register("stance", "stance_small")
