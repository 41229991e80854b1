"""Announces the systems that tell for from against."""

from collections.abc import Callable

from harness import System, hookimpl
from harness_plugins.sides.matching import PointMatch
from harness_plugins.sides.same_point import SamePoint
from harness_plugins.sides.stance import NliStance, StanceSmall
from harness_plugins.sides.stock import CrossEncoder


@hookimpl
def register_systems(register: Callable[[str, System], None]) -> None:
    register("nli_stance", NliStance())
    register("stance_small", StanceSmall())
    register("same_point", SamePoint())
    register("point_match", PointMatch())
    register("cross_encoder", CrossEncoder())


@hookimpl
def register_defaults(register: Callable[[str, str], None]) -> None:
    register("stance", "stance_small")
    register("keypoints", "point_match")
    # The system that a bare name on the hub is the `model` of.
    register("model", "cross_encoder")
