"""Token matching with something to learn: how much each token counts, and which tokens are alike."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

_BOTTLENECK = 64


class Regression(nn.Module):
    """The logit of a logistic regression, which is fitted apart and has no gradient."""

    weights: Tensor
    bias: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(inputs))
        self.register_buffer("bias", torch.tensor(0.0))

    def forward(self, features: Tensor) -> Tensor:
        return features.reshape(-1, len(self.weights)) @ self.weights + self.bias


class LearntMatcher(nn.Module):
    """Untrained, it gives what `aspect` does. So a small corpus need teach only the difference."""

    size: Tensor
    """The root mean square of the vectors' entries, which differs much between layers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("size", torch.tensor(1.0))
        self.narrow = nn.Linear(width, _BOTTLENECK, bias=False)
        self.widen = nn.Linear(_BOTTLENECK, width, bias=False)
        self.importance = nn.Linear(width, 1, bias=False)
        nn.init.zeros_(self.widen.weight)
        nn.init.zeros_(self.importance.weight)
        self.logit = Regression(1)

    def weigh(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """From (..., width) to the unit vectors to match, and each one's weight."""
        vectors = vectors / self.size
        vectors = vectors + self.widen(nn.functional.gelu(self.narrow(vectors)))
        units = nn.functional.normalize(vectors, dim=-1)
        return units, vectors.square().sum(dim=-1) * (10 * self.importance(units)[..., 0]).exp()

    def forward(self, texts: Sequence[Tensor], pairs: Sequence[Sequence[int]]) -> Tensor:
        """For each two indices into `texts`, the mean of how well each text is covered by the other."""
        (units, weights), lengths = self.weigh(torch.cat([*texts])), [len(text) for text in texts]
        tokens = units.split(lengths)
        shares: list[Tensor] = [own / own.sum().clamp(min=1e-12) for own in weights.split(lengths)]

        def coverage(one: int, other: int) -> Tensor:
            cosines: Tensor = tokens[one] @ tokens[other].T
            return (cosines.amax(dim=1) @ shares[one] + cosines.amax(dim=0) @ shares[other]) / 2

        return torch.stack([coverage(*pair) for pair in pairs])


class Ensemble(nn.Module):
    """All that is learnt: a matcher for each layer, a regression on plain matches, and their mean's scale."""

    def __init__(self, layers: int, width: int, features: int) -> None:
        super().__init__()
        self.shape = (layers, width, features)
        self.matchers: Any = nn.ModuleList(LearntMatcher(width) for _ in range(layers))
        self.plain, self.logit = Regression(features), Regression(1)

    def forward(self, *layers: Tensor) -> tuple[Tensor, ...]:
        """Each layer's vectors for `harness.match_tokens`, which weighs a token by its squared length."""
        weighed = [matcher.weigh(vectors) for matcher, vectors in zip(self.matchers, layers, strict=True)]
        return tuple(units * weights.sqrt()[..., None] for units, weights in weighed)

    def as_one_regression(self) -> dict[str, Any]:
        """Its `weights`, on the matchers' coverages and then the plain features, and its `bias`."""
        members = [*(matcher.logit for matcher in self.matchers), self.plain]
        scale = self.logit.weights.item() / len(members)
        return {
            "weights": [scale * weight for member in members for weight in member.weights.tolist()],
            "bias": scale * sum(member.bias.item() for member in members) + self.logit.bias.item(),
        }
