"""Systems that read both arguments at once."""

import logging
from collections.abc import Sequence

import numpy as np

from harness.api.components import Floats
from harness.api.examples import Pair
from harness.kinds.similarity.runners.base import Scorer
from harness.runtime.batching import in_batches, padded

log = logging.getLogger(__name__)


class CrossEncoder(Scorer):
    """The mean probability over the two orders of a pair."""

    def _score(self, pairs: Sequence[Pair]) -> Floats:
        graph = self.graphs["encoder"]
        limit = graph.metadata["max_tokens"]
        graph.tokenizer.no_padding()
        graph.tokenizer.enable_truncation(limit)
        encoded = graph.tokenizer.encode_batch(
            [order for pair in pairs for order in ((pair.first, pair.second), (pair.second, pair.first))]
        )
        if trimmed := sum(bool(encoding.overflowing) for encoding in encoded[::2]):
            log.warning("%d of %d pairs were trimmed to the model's %d tokens.", trimmed, len(pairs), limit)

        def run(batch: Sequence[int]) -> Floats:
            fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
            inputs = {
                name: padded([np.array(getattr(encoded[index], field), np.int64) for index in batch])
                for name, field in fields.items()
            }
            probabilities: Floats = graph.run_bound(inputs, to_host=["chance"])["chance"]
            return probabilities

        probabilities = in_batches(graph, [*map(len, encoded)], run, "Scoring")
        return np.asarray(np.array(probabilities, dtype=np.float64).reshape(-1, 2).mean(axis=1))
