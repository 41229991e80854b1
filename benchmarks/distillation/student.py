"""A table that is a small function of what the teacher makes of each token alone.

So a token that no training text has still gets a good vector. Vectors that were free to move did worse.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, normalize

from harness_plugins.aspect.look_up import blended

WIDTH, _UNITS, _DROPOUT = 256, 64, 0.3
_FIRST_WORD = 1996
"""In BERT's vocabulary, after the special tokens and the lone characters."""


class Student(nn.Module):
    def __init__(self, alone: Sequence[Tensor], pieces: Sequence[str], counts: Tensor) -> None:
        """From each encoder's embeddings of the `pieces`, and how often the training texts have each."""
        super().__init__()
        centred = [normalize(vectors - vectors[_FIRST_WORD:].mean(dim=0), dim=1) for vectors in alone]
        self.meanings = normalize(torch.cat(centred, dim=1), dim=1)
        facts = [
            counts.log1p() / 5,
            # The vocabulary lists its words by their frequency.
            torch.arange(1, len(pieces) + 1).log().clamp(min=7) - 9,
            torch.tensor([piece.startswith("##") for piece in pieces]),
            torch.tensor([piece.strip("#").isalpha() for piece in pieces]),
        ]
        self.facts = torch.stack(facts, dim=1)
        # It starts from the principal components, with rare tokens the longest (Arora et al. 2017).
        self.lengths = (1e-3 / (1e-3 + counts / counts.sum())).sqrt()
        components = torch.linalg.eigh(self.meanings.T @ self.meanings).eigenvectors.flip(1)
        self.projection = nn.Parameter(components[:, :WIDTH].clone())
        last = nn.Linear(_UNITS, 1 + WIDTH)
        for weights in last.parameters():
            nn.init.zeros_(weights)
        self.correction = nn.Sequential(nn.Linear(len(components) + len(facts), _UNITS), nn.GELU(), last)
        self.shares = nn.Parameter(torch.tensor([0.25, 0.25]))

    def rows(self, ids: Tensor) -> Tensor:
        meanings = dropout(self.meanings[ids], _DROPOUT, self.training)
        change = self.correction(torch.cat([8 * meanings, self.facts[ids]], dim=1))
        directions = normalize(meanings @ self.projection + change[:, 1:] / 5, dim=1)
        return directions * self.lengths[ids, None] * change[:, :1].exp()

    def forward(self, ids: Tensor) -> Tensor:
        """The token vectors of a batch that is padded with zeros."""
        distinct, places = ids.unique(return_inverse=True)
        return blended(self.rows(distinct)[places], ids > 0, self.shares)
