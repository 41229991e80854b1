"""The texts on which an encoder's export is traced, checked and calibrated. They are model-written."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from harness import TorchModel

PROBE = "Wind farms kill Birds, but coal plants kill far more of them, and they foul the air as well."

# A batch to trace, then a short text and a long one, which show a shape that was traced as fixed.
# The last batch has padding.
BATCHES = ([PROBE] * 2, ["No"], [" ".join([PROBE] * 4)] * 3, [PROBE, "Taxes should be lower."])

MASKS = tuple(
    (np.arange(max(lengths)) < np.c_[lengths]).astype(np.int64) for lengths in ([9, 9], [2], [70, 31, 3])
)
"""Likewise, for a head that reads an encoder's states."""

CALIBRATION = (
    "The council should widen the pavements before it adds another lane for cars.",
    "I was called six times in one day about a debt that wasn't even mine!",
    "According to a 2014 survey, 38% of tenants spend over $1,200 a month on rent.",
    "Why would anyone trust a machine to drive their children to school?",
    "Nuclear waste stays dangerous for thousands of years, and nobody has a place to put it.",
    'She said the trial was "a waste of money" (and most doctors agreed).',
    "uniforms are cheap so parents like them",
    "If prices rise, small shops will close; if they fall, farmers go bankrupt.",
    "Police in Toronto arrested two men on Friday after a fire destroyed a warehouse near the harbour.",
    "Please do not make this rule optional.",
    "Online courses let people study while they work, though few ever finish one. That is a real cost. "
    "We need better evidence before the state pays for them, because the money comes from other schools.",
    "Gene editing could cure inherited diseases - or it could widen the gap between rich and poor.",
    "You cannot call it freedom when there is only one provider to choose from.",
    "Fines have never stopped anybody.",
    "Our town's library, built in 1926, is the only quiet place that teenagers have.",
    "Electric buses are quieter, cleaner and, over their lifetime, less expensive than diesel ones.",
)


def batch_of(encodings: Sequence[Encoding], limit: int) -> dict[str, NDArray[np.int64]]:
    ids = [encoding.ids[:limit] for encoding in encodings]
    mask = np.arange(max(map(len, ids))) < np.array([len(row) for row in ids])[:, None]
    padded = np.zeros(mask.shape, dtype=np.int64)
    padded[mask] = np.concatenate(ids)
    return {"input_ids": padded, "attention_mask": mask.astype(np.int64)}


def text_model(
    module: Any, outputs: Sequence[str], tokenizer: Tokenizer, limit: int, prompt: str = ""
) -> TorchModel:
    """For a module that takes `input_ids` and `attention_mask`."""

    def inputs(texts: Sequence[str]) -> dict[str, NDArray[np.int64]]:
        return batch_of([tokenizer.encode(prompt + text) for text in texts], limit)

    return TorchModel(
        module=module,
        samples=[inputs(texts) for texts in BATCHES],
        calibration=[inputs([text]) for text in CALIBRATION],
        outputs=outputs,
        tokenizer=tokenizer,
        metadata={"max_tokens": limit, "prompt": prompt},
    )


def pair_batch(encodings: Sequence[Encoding]) -> dict[str, NDArray[np.int64]]:
    batch = batch_of(encodings, max(map(len, encodings)))
    segments = np.zeros_like(batch["input_ids"])
    segments[batch["attention_mask"] > 0] = np.concatenate([encoding.type_ids for encoding in encodings])
    return batch | {"token_type_ids": segments}


def pair_model(module: Any, output: str, tokenizer: Tokenizer, limit: int, **metadata: object) -> TorchModel:
    """For a module that reads two texts at once, and so takes `token_type_ids` as well."""
    tokenizer.enable_truncation(limit)

    def inputs(texts: Sequence[str]) -> dict[str, NDArray[np.int64]]:
        return pair_batch([tokenizer.encode(text, text[: len(text) // 2]) for text in texts])

    return TorchModel(
        module=module,
        samples=[inputs(texts) for texts in BATCHES],
        calibration=[inputs([text]) for text in CALIBRATION],
        outputs=[output],
        tokenizer=tokenizer,
        metadata={"max_tokens": limit, **metadata},
    )


def output_width(model: TorchModel) -> int:
    """Of an encoder's token vectors."""
    if model.module is None:
        return int(model.metadata["width"])
    with torch.no_grad():
        return int(model.module.eval()(*map(torch.from_numpy, model.samples[0].values()))[0].shape[-1])
