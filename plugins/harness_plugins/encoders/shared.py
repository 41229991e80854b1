"""Token vectors from a graph with the output `tokens`, worked out once in a run."""

from collections.abc import Sequence

from harness import Context, Graph, Tokens, encode_texts


def remembered_tokens(context: Context, graph: Graph, texts: Sequence[str]) -> list[Tokens]:
    return context.memo.per_text(
        graph,
        texts,
        lambda new: [outputs["tokens"] for outputs in encode_texts(graph, new, ["tokens"])],
        size=lambda tokens: tokens.vectors.nbytes,
    )
