"""Prints the seconds that fastembed takes on MiniLM, at its best batch size, for the texts on stdin."""

import json
import sys
import time

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

MODEL = "Xenova/all-MiniLM-L6-v2"


def main() -> None:
    # fastembed pads each batch and does not sort, so sorting is the best that a user can do for it.
    texts = sorted(json.load(sys.stdin), key=len)
    TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), dim=384)
    model = TextEmbedding(MODEL)

    def seconds(some: list[str], size: int) -> float:
        started = time.perf_counter()
        list(model.embed(some, batch_size=size))
        return time.perf_counter() - started

    trial = texts[len(texts) // 2 :][:128]
    seconds(trial, 8)
    print(seconds(texts, min((8, 16, 32, 64, 128), key=lambda size: seconds(trial, size))))


if __name__ == "__main__":
    main()
