"""From texts to token vectors, through a graph that takes `input_ids` and `attention_mask`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.components import Floats, Tokens
from harness.reporting import progress
from harness.runtime.batching import equal_length_batches
from harness.runtime.session import Graph
from harness.runtime.windows import Window, windows


def encode_texts(graph: Graph, texts: Sequence[str], outputs: Sequence[str]) -> list[dict[str, Tokens]]:
    """For each text, the named outputs of shape (batch, tokens, width), from one pass.

    The graph's metadata holds `max_tokens`, and may hold a `prompt` to put before each text.
    If the graph has the output `embedding`, of shape (batch, width), that comes along.
    """
    prompt = graph.metadata.get("prompt", "")
    graph.tokenizer.no_truncation()
    graph.tokenizer.no_padding()
    encodings = graph.tokenizer.encode_batch([prompt + text for text in texts])
    # The prompt's tokens end up with no characters, like special tokens.
    offsets = [(np.array(e.offsets, dtype=int).reshape(-1, 2) - len(prompt)).clip(0) for e in encodings]
    plans = [_plan(each, graph.metadata["max_tokens"]) for each in offsets]
    ids = [
        np.array(e.ids)[window.positions] for e, plan in zip(encodings, plans, strict=True) for window in plan
    ]

    names = [*outputs, "embedding"] if "embedding" in graph.outputs else outputs
    results = iter(_run(graph, ids, names))
    return [
        _join(plan, [next(results) for _ in plan], text_offsets, outputs)
        for plan, text_offsets in zip(plans, offsets, strict=True)
    ]


def _plan(offsets: NDArray[np.integer], limit: int) -> list[Window]:
    in_text = offsets[:, 1] > 0
    if not in_text.any():
        return windows(len(offsets), limit, 0, 0)
    return windows(len(offsets), limit, int(in_text.argmax()), int(in_text[::-1].argmax()))


def _run(graph: Graph, ids: Sequence[NDArray[np.integer]], names: Sequence[str]) -> list[dict[str, Floats]]:
    results: list[dict[str, Floats]] = [{} for _ in ids]
    for batch in progress(equal_length_batches([len(each) for each in ids]), "Encoding"):
        input_ids = np.array([ids[index] for index in batch], dtype=np.int64)
        arrays = graph.run({"input_ids": input_ids, "attention_mask": np.ones_like(input_ids)}, names)
        for row, index in enumerate(batch):
            # Copied, so that ONNX Runtime can use its buffers again.
            results[index] = {name: array[row].copy() for name, array in zip(names, arrays, strict=True)}
    return results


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
