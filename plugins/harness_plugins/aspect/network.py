"""Token matching with something to learn: how much each token counts, and which tokens are alike."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_BOTTLENECK = 64


class LearntMatcher(nn.Module):
    """Untrained, it gives what `aspect` does. So a small corpus need teach only the difference."""

    def __init__(self, width: int, size: float) -> None:
        """`size` is the root mean square of the vectors' entries, which differs much between layers."""
        super().__init__()
        self.size = size
        self.narrow = nn.Linear(width, _BOTTLENECK, bias=False)
        self.widen = nn.Linear(_BOTTLENECK, width, bias=False)
        self.importance = nn.Linear(width, 1, bias=False)
        nn.init.zeros_(self.widen.weight)
        nn.init.zeros_(self.importance.weight)

    def forward(self, texts: Sequence[Tensor], pairs: Sequence[Sequence[int]]) -> Tensor:
        """For each two indices into `texts`, the mean of how well each text is covered by the other."""
        vectors, lengths = torch.cat([*texts]) / self.size, [len(each) for each in texts]
        vectors = vectors + self.widen(nn.functional.gelu(self.narrow(vectors)))
        units = nn.functional.normalize(vectors, dim=-1)
        weights = vectors.square().sum(dim=-1) * (10 * self.importance(units)[:, 0]).exp()
        tokens = units.split(lengths)
        shares: list[Tensor] = [each / each.sum().clamp(min=1e-12) for each in weights.split(lengths)]

        def coverage(one: int, other: int) -> Tensor:
            cosines: Tensor = tokens[one] @ tokens[other].T
            return (cosines.amax(dim=1) @ shares[one] + cosines.amax(dim=0) @ shares[other]) / 2

        return torch.stack([coverage(*pair) for pair in pairs])
