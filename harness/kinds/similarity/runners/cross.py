"""Systems that read both arguments at once."""

import logging
from collections.abc import Sequence

import numpy as np

from harness.api.components import Floats
from harness.api.examples import Pair
from harness.kinds.similarity.runners.base import Scorer
from harness.runtime.batching import in_batches, padded
from harness.runtime.text import token_inputs

log = logging.getLogger(__name__)


class CrossEncoder(Scorer):
    """The mean chance over the two orders of a pair."""

    def _score(self, pairs: Sequence[Pair]) -> Floats:
        graph = self.graphs["encoder"]
        limit = graph.metadata["max_tokens"]
        graph.tokenizer.no_padding()
        graph.tokenizer.enable_truncation(limit)
        encoded = graph.tokenizer.encode_batch(
            [each for pair in pairs for each in ((pair.first, pair.second), (pair.second, pair.first))]
        )
        if trimmed := sum(bool(each.overflowing) for each in encoded[::2]):
            log.warning("%d of %d pairs were trimmed to the model's %d tokens.", trimmed, len(pairs), limit)

        def run(batch: Sequence[int]) -> Floats:
            inputs = token_inputs([np.array(encoded[index].ids, np.int64) for index in batch])
            inputs["token_type_ids"] = padded(
                [np.array(encoded[index].type_ids, np.int64) for index in batch]
            )
            chances: Floats = graph.run_bound(inputs, to_host=["chance"])["chance"]
            return chances

        chances = in_batches(graph, [len(each) for each in encoded], run, "Scoring")
        return np.asarray(np.array(chances, dtype=np.float64).reshape(-1, 2).mean(axis=1))
