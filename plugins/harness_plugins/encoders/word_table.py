"""A table of static word vectors as a torch module that is ready to export."""

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from harness import Floats, TorchModel
from harness_plugins.encoders.samples import MASKS


class _MeanOfPieces(nn.Module):
    def __init__(self, table: Floats) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.from_numpy(table))

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor]:
        """From two of (words, pieces) to (words, width)."""
        weights = mask[..., None].float()
        return ((self.table(ids) * weights).sum(dim=1) / weights.sum(dim=1),)


def word_table_model(tokenizer: Tokenizer, table: Floats, unknown_id: int | None) -> TorchModel:
    generator = np.random.default_rng(0)
    return TorchModel(
        module=_MeanOfPieces(table),
        samples=[
            {"input_ids": generator.integers(len(table), size=mask.shape), "attention_mask": mask}
            for mask in MASKS
        ],
        outputs=["vectors"],
        tokenizer=tokenizer,
        metadata={"width": table.shape[1], "unknown_id": unknown_id},
    )
