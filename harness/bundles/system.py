"""A bundle as a system, so that `harness run` measures what is deployed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from harness.api.systems import System

if TYPE_CHECKING:
    from harness.engine.context import Context


class BundleSystem(System):
    bundle: str

    def build(self, context: "Context") -> Any:
        return context.bundle(Path(self.bundle).expanduser())


class _Compression(BundleSystem):
    kind: ClassVar[str] = "compression"


class _Structure(BundleSystem):
    kind: ClassVar[str] = "structure"


BUNDLE_SYSTEMS = {each.kind: each for each in (BundleSystem, _Compression, _Structure)}
