"""model2vec as a plugin file, so that it is timed and scored as `aspect_static` is."""

from collections import defaultdict
from itertools import count
from pathlib import Path

import numpy as np
from model2vec import StaticModel

import harness
from harness.storage.cache import cached_folder
from harness.storage.hashing import digest


class Scorer:
    def __init__(self, model):
        self._model = model

    def score(self, pairs):
        numbers = defaultdict(count().__next__)
        first, second = np.array([(numbers[pair.first], numbers[pair.second]) for pair in pairs]).T
        vectors = self._model.encode(list(numbers), normalize=True, use_multiprocessing=False)
        return np.vecdot(vectors[first], vectors[second], dtype=float)


class Model2Vec(harness.System):
    """The cosine of mean token vectors, which model2vec distils with its defaults."""

    model: str = "sentence-transformers/all-mpnet-base-v2"

    def build(self, context):
        def distil(folder):
            from model2vec.distill import distill

            distill(self.model, device="cpu").save_pretrained(folder)

        key = digest(
            "model2vec", str(Path(self.model).resolve()) if Path(self.model).exists() else self.model
        )
        return Scorer(StaticModel.from_pretrained(cached_folder("benchmarks", key, distil)))


@harness.hookimpl
def register_systems(register):
    register("model2vec", Model2Vec())
