"""Compressors: one that tags tokens, and one that writes its compression out."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api.spans import Span
from harness.bundles.runner import Runner, as_texts
from harness.kinds.compression.words import align, kept_words
from harness.runtime.batching import in_batches
from harness.runtime.text import Tokenised, through_head, token_inputs, tokenise

# A compression may split a word otherwise than its source does.
_SPARE_STEPS = 4


class Tagger(Runner):
    kind = "compression"

    def compress(self, texts: Iterable[str]) -> list[list[Span]]:
        """The kept spans of each text. `harness.kept_text` makes text of them."""
        given, encoder = as_texts(texts), self.graphs["encoder"]
        tokenised = tokenise(encoder, given)
        chances = through_head(encoder, self.graphs["head"], tokenised, lambda _: {}, "chances")
        return [
            kept_words(text, tokens.offsets, own[: len(tokens.ids)], self._settings["threshold"])
            for text, tokens, own in zip(given, tokenised, chances, strict=True)
        ]


class Rewriter(Runner):
    """An encoder and a decoder with a key-value cache. Decoding is greedy."""

    kind = "compression"

    def compress(self, texts: Iterable[str]) -> list[list[Span]]:
        """The kept spans of each text. `harness.kept_text` makes text of them."""
        given = as_texts(texts)
        tokenised = tokenise(self.graphs["encoder"], given)
        plans = [self._pieces(text, tokens) for text, tokens in zip(given, tokenised, strict=True)]
        pieces = [text[start:end] for text, plan in zip(given, plans, strict=True) for start, end in plan]
        kept = map(align, pieces, self.write(pieces))
        return [[(start + a, start + b) for start, _ in plan for a, b in next(kept)] for plan in plans]

    def write(self, texts: Sequence[str], *, length: int | None = None) -> list[str]:
        """What the model writes for texts that fit it. `length` forces so many tokens, for timing."""
        encoder = self.graphs["encoder"]
        ids = [each.ids for each in tokenise(encoder, texts)]
        written = in_batches(
            encoder,
            [len(each) for each in ids],
            lambda batch: self._decode([ids[index] for index in batch], length),
            "Compressing",
        )
        return list(encoder.tokenizer.decode_batch(written))

    def _pieces(self, text: str, tokens: Tokenised) -> list[Span]:
        """A text that is too long is cut evenly, between words where it has any."""
        room = self.graphs["encoder"].metadata["max_tokens"] - 2 * _SPARE_STEPS
        if len(tokens.ids) <= room:
            return [(0, len(text))]
        starts, cuts = tokens.offsets[1:-1, 0], [0]
        for part in np.array_split(starts, ceil(2 * len(starts) / room))[1:]:
            cuts.append(int(next((at for at in part[: room // 4] if text[at - 1].isspace()), part[0])))
        return list(zip(cuts, [*cuts[1:], len(text)], strict=True))

    def _decode(self, sources: Sequence[NDArray[np.int64]], length: int | None) -> list[list[int]]:
        encoder, decoder, settings = self.graphs["encoder"], self.graphs["decoder"], self._settings
        inputs = token_inputs(sources)
        empty = np.zeros((len(sources), 0, settings["width"]), np.float32)
        state: dict[str, Any] = dict.fromkeys(decoder.inputs, empty) | encoder.run_bound(inputs)
        state["attention_mask"] = inputs["attention_mask"]

        def step(tokens: NDArray[np.integer]) -> NDArray[np.int64]:
            outputs = decoder.run_bound(state | {"token": tokens[:, None]}, to_host=["logits"])
            logits = outputs.pop("logits")
            state.update({name.removeprefix("next_"): value for name, value in outputs.items()})
            return np.asarray(logits[:, -1].argmax(axis=-1))

        for token in settings["prefix"][:-1]:
            step(np.full(len(sources), token))
        tokens, rows = np.full(len(sources), settings["prefix"][-1]), np.arange(len(sources))
        limits = np.array([length or len(each) + _SPARE_STEPS for each in sources])
        written: list[list[int]] = [[] for _ in sources]
        going = np.ones(len(sources), dtype=bool)
        for count in range(1, limits.max() + 1):
            tokens = step(tokens)
            going &= (tokens != settings["end"]) | bool(length)
            for row, token in zip(rows[going], tokens[going].tolist(), strict=True):
                written[row].append(token)
            going &= count < limits[rows]
            if not going.any():
                break
            # Dropping finished rows copies the cache, so it waits until that pays.
            if going.mean() <= 0.75:
                state.update(
                    {name: _on_host(value)[going] for name, value in state.items() if name != "token"}
                )
                tokens, rows, going = tokens[going], rows[going], going[going]
        return written


def _on_host(value: Any) -> Any:
    return value if isinstance(value, np.ndarray) else value.numpy()
