"""How a compressor is tried."""

from collections.abc import Sequence

from harness.api.components import Compressor
from harness.api.examples import Compression, hold_out, trial_texts
from harness.api.kinds import Contract
from harness.api.spans import Span, kept_spans
from harness.kinds.compression.wrapper import CompressorWrapper


def _compress(compressor: Compressor, texts: Sequence[str]) -> list[list[Span]]:
    return [*map(kept_spans, texts, CompressorWrapper(compressor).compress(texts))]


def _examples() -> tuple[list[Compression], list[Compression]]:
    return hold_out([Compression(text, " ".join(text.split()[:5])) for text in trial_texts()])


CONTRACT = Contract(call=_compress, examples=_examples)
