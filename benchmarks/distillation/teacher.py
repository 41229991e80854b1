"""What `aspect_static` learns from: `aspect`'s token vectors, for arguments from other corpora."""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import harness
from harness import Floats, Graph
from harness.kinds.stance.corpora.argkp import ARGKP, read_argkp
from harness.kinds.stance.corpora.perspectrum import NEAR_ARGKP_TEST, PERSPECTRUM, read_perspectrum
from harness.parsing import sentences
from harness.runtime.batching import in_batches
from harness.storage.cache import cached_array
from harness.storage.hashing import digest

# The design is chosen on `afs`, which would flatter a table that had seen its topics.
_TOPICS_OF_AFS = re.compile(r"\b(guns?|firearms?|death penalty|capital punish|gay|same.sex|homosex)", re.I)
_LEAST_TEXTS, _MOST_TEXTS = 8, 80
"""Of one topic."""
_LEAST_WORDS, _MOST_WORDS = 7, 45
_ARC = Path("arc", "exported-3365-stance-taking-arguments.tsv")


def texts_by_topic(data: Path) -> dict[str, list[str]]:
    grouped, generator = defaultdict(set), random.Random(0)
    for topic, text in _arguments(data):
        if _LEAST_WORDS <= len(text.split()) <= _MOST_WORDS and not _TOPICS_OF_AFS.search(f"{topic} {text}"):
            grouped[topic].add(text)
    return {
        topic: generator.sample(sorted(texts), min(len(texts), _MOST_TEXTS))
        for topic, texts in sorted(grouped.items())
        if len(texts) >= _LEAST_TEXTS
    }


def _arguments(data: Path) -> Iterator[tuple[str, str]]:
    argkp = read_argkp(ARGKP.locate(data))["train"].arguments.values()
    perspectrum = read_perspectrum(PERSPECTRUM.locate(data), without=NEAR_ARGKP_TEST)["train"]
    yield from ((argument.topic, argument.text) for argument in (*argkp, *perspectrum))
    with (data / _ARC).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            for span in sentences(comment := row["text"]).propositions:
                yield row["title"], comment[span.start : span.end]


class Teacher:
    """`aspect`'s encoders, in int8. Their results are cached, as they take most of the time."""

    def __init__(self) -> None:
        self._encoders = harness.build("aspect", precision="int8").encoders
        self.tokenizer = self._encoders[-1].graph().tokenizer
        self.pieces = [*map(self.tokenizer.id_to_token, range(self.tokenizer.get_vocab_size()))]

    def in_context(self, texts: Sequence[str]) -> list[Floats]:
        """For each encoder, the texts' token vectors end to end, special tokens included."""

        def encode(graph: Graph) -> Floats:
            encoded = harness.encode_texts(graph, texts, ["tokens"])
            return np.concatenate([outputs["tokens"].vectors for outputs in encoded], dtype=np.float16)

        return [
            cached_array("benchmarks", digest(encoder.provenance, texts), partial(encode, encoder.graph()))
            for encoder in self._encoders
        ]

    def alone(self) -> list[Floats]:
        """For each encoder, the embedding of each token of the vocabulary as a text of its own."""

        def embed(graph: Graph) -> Floats:
            first, last = graph.tokenizer.encode("").ids
            ids = np.array([[first, graph.tokenizer.token_to_id(piece), last] for piece in self.pieces])

            def run(batch: Sequence[int]) -> Floats:
                inputs = {"input_ids": ids[batch], "attention_mask": np.ones_like(ids[batch])}
                return graph.run(inputs, ["embedding"])[0]

            return np.array(in_batches(graph, [3] * len(ids), run), np.float16)

        return [
            cached_array("benchmarks", digest(encoder.provenance, "alone"), partial(embed, encoder.graph()))
            for encoder in self._encoders
        ]
