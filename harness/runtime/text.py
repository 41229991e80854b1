"""From texts to token vectors, through a graph that takes `input_ids` and `attention_mask`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Floats, Tokens
from harness.runtime.batching import in_batches, padded
from harness.runtime.session import Graph
from harness.runtime.windows import Window, windows

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Tokenised:
    ids: NDArray[np.int64]
    offsets: NDArray[np.integer]

    def windows(self, limit: int) -> list[Window]:
        in_text = self.offsets[:, 1] > 0
        if not in_text.any():
            return windows(len(self.ids), limit, 0, 0)
        return windows(len(self.ids), limit, int(in_text.argmax()), int(in_text[::-1].argmax()))


def tokenise(graph: Graph, texts: Sequence[str]) -> list[Tokenised]:
    prompt = graph.metadata.get("prompt", "")
    graph.tokenizer.no_truncation()
    graph.tokenizer.no_padding()
    # The prompt's tokens end up with no characters, like special tokens.
    return [
        Tokenised(np.array(e.ids, np.int64), (np.array(e.offsets, int).reshape(-1, 2) - len(prompt)).clip(0))
        for e in graph.tokenizer.encode_batch([prompt + text for text in texts])
    ]


def token_inputs(ids: Sequence[NDArray[np.int64]]) -> dict[str, NDArray[np.int64]]:
    return {"input_ids": padded(ids), "attention_mask": padded([np.ones_like(each) for each in ids])}


def encode_texts(graph: Graph, texts: Sequence[str], outputs: Sequence[str]) -> list[dict[str, Tokens]]:
    """For each text, the named outputs of shape (batch, tokens, width), from one pass.

    The graph's metadata holds `max_tokens`, and may hold a `prompt` to put before each text.
    If the graph has the output `embedding`, of shape (batch, width), that comes along.
    """
    return encode_tokens(graph, tokenise(graph, texts), outputs)


def encode_tokens(
    graph: Graph, texts: Sequence[Tokenised], outputs: Sequence[str]
) -> list[dict[str, Tokens]]:
    plans = [text.windows(graph.metadata["max_tokens"]) for text in texts]
    ids = [text.ids[window.positions] for text, plan in zip(texts, plans, strict=True) for window in plan]
    names = [*outputs, "embedding"] if "embedding" in graph.outputs else outputs

    def run(batch: Sequence[int]) -> list[dict[str, Floats]]:
        arrays = dict(
            zip(names, graph.run(token_inputs([ids[index] for index in batch]), names), strict=True)
        )
        # Copied, so that ONNX Runtime can use its buffers again.
        return [
            {
                name: each[row, : len(ids[index]) if each.ndim > 2 else None].copy()
                for name, each in arrays.items()
            }
            for row, index in enumerate(batch)
        ]

    results = iter(in_batches(graph, [len(each) for each in ids], run))
    return [
        _join(plan, [next(results) for _ in plan], text.offsets, outputs)
        for plan, text in zip(plans, texts, strict=True)
    ]


def through_head(
    encoder: Graph, head: Graph | None, texts: Sequence[Tokenised], more: Callable[[int], Arrays], output: str
) -> list[Floats]:
    """An output of a head that reads the encoder's outputs, `attention_mask`, and `more` for each text.

    Token vectors stay on the device, but for those of a text that takes several windows.
    """

    def finish(batch: Sequence[int], inputs: Mapping[str, Any]) -> Floats:
        own = [more(index) for index in batch]
        added = {name: padded([each[name] for each in own]) for name in own[0]}
        found: Floats = (
            inputs[output] if head is None else head.run_bound({**inputs, **added}, to_host=[output])[output]
        )
        return found

    def run(places: Sequence[int]) -> Floats:
        batch = [short[place] for place in places]
        inputs = token_inputs([texts[index].ids for index in batch])
        return finish(batch, inputs | encoder.run_bound(inputs, to_host=[] if head else [output]))

    short = [index for index, text in enumerate(texts) if len(text.ids) <= encoder.metadata["max_tokens"]]
    results = dict(zip(short, in_batches(encoder, [len(texts[i].ids) for i in short], run), strict=True))
    for index in sorted(set(range(len(texts))) - set(short)):
        (joined,) = encode_tokens(encoder, [texts[index]], [n for n in encoder.outputs if n != "embedding"])
        states = {name: tokens.vectors[None] for name, tokens in joined.items()}
        if (embedding := next(iter(joined.values())).embedding) is not None:
            states["embedding"] = embedding[None]
        results[index] = finish([index], token_inputs([texts[index].ids]) | states)[0]
    return [results[index] for index in range(len(texts))]


def _join(
    plan: Sequence[Window],
    parts: Sequence[dict[str, Floats]],
    offsets: NDArray[np.integer],
    outputs: Sequence[str],
) -> dict[str, Tokens]:
    embedding = None
    if "embedding" in parts[0]:
        shares = np.array([window.owned.stop - window.owned.start for window in plan]) / len(offsets)
        embedding = shares.astype(np.float32) @ np.stack([part.pop("embedding") for part in parts])
        embedding.flags.writeable = False
    # Systems share these arrays, so none may change them.
    offsets.flags.writeable = False
    joined = {}
    for name in outputs:
        vectors = np.concatenate([part.pop(name)[w.owned] for part, w in zip(parts, plan, strict=True)])
        vectors.flags.writeable = False
        joined[name] = Tokens(vectors, offsets, embedding)
    return joined
