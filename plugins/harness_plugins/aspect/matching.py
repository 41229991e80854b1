"""Token matching as a graph, so that token vectors need not leave a GPU."""

import numpy as np
import torch
from torch import Tensor, nn

from harness import TorchModel
from harness_plugins.encoders.samples import MASKS


class _Matching(nn.Module):
    def forward(
        self, tokens: Tensor, mask: Tensor, offsets: Tensor, pairs: Tensor, has_topic: Tensor
    ) -> tuple[Tensor]:
        """The mean of the coverages that `harness.match_tokens` gives, for each of `pairs`.

        A pair is three indices into the batch: of its two arguments, and of its topic.
        """
        means = nn.functional.normalize(mask[:, None].float() @ tokens, dim=-1)
        topics = means[pairs[:, 2]] * has_topic[:, None, None]
        is_word = offsets[..., 1] > offsets[..., 0]
        sides = []
        for rows in (pairs[:, 0], pairs[:, 1]):
            vectors = tokens[rows] - (tokens[rows] @ topics.mT) * topics
            squares = (vectors * vectors).sum(dim=-1)
            sides.append((vectors / squares.sqrt().clamp(min=1e-12)[..., None], squares * is_word[rows]))
        (first, first_weights), (second, second_weights) = sides
        are_words = is_word[pairs[:, 0], :, None] & is_word[pairs[:, 1], None, :]
        cosines = torch.where(are_words, first @ second.mT, -1.0)
        totals = first_weights.sum(dim=1), second_weights.sum(dim=1)
        coverage = (cosines.amax(dim=2) * first_weights).sum(dim=1) / totals[0].clamp(min=1e-30)
        coverage += (cosines.amax(dim=1) * second_weights).sum(dim=1) / totals[1].clamp(min=1e-30)
        return (torch.where(torch.minimum(*totals) > 0, coverage / 2, 0.0),)


def matching_model() -> TorchModel:
    """It has no weights, and takes vectors of any width."""
    generator = np.random.default_rng(0)
    samples = [
        {
            "tokens": generator.standard_normal((*mask.shape, 12 + number), dtype=np.float32),
            "attention_mask": mask,
            "offsets": (np.arange(mask.shape[1])[:, None] + [0, 1]) * mask[..., None],
            "pairs": generator.integers(len(mask), size=(5 + number, 3)),
            "has_topic": (np.arange(5 + number) % 2).astype(np.float32),
        }
        for number, mask in enumerate(MASKS)
    ]
    axes = {"tokens": (0, 1, 2), "pairs": (0,), "has_topic": (0,)}
    return TorchModel(module=_Matching(), samples=samples, outputs=["coverage"], varying_axes=axes)
