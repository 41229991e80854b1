"""A compressor."""

from collections.abc import Sequence

from harness.api.components import Compressor
from harness.api.spans import Span
from harness.engine.wrapper import Wrapper, one_for_each


class CompressorWrapper(Wrapper):
    @property
    def learns(self) -> bool:
        """A compressor is also a part of other systems, so its `fit` counts only with `supervised = True`."""
        return super().learns and bool(getattr(self.built, "supervised", False))

    def compress(self, texts: Sequence[str]) -> list[Sequence[Span]]:
        return one_for_each(self._required(Compressor).compress(texts), len(texts))
