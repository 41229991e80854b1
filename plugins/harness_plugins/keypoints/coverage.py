"""The runners' token matching in torch, so that the encoder can be tuned through it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from harness import Context
from harness_plugins.encoders.pretrained import Pretrained
from harness_plugins.encoders.torch_models import load_transformer, token_limit
from harness_plugins.tuning.hardware import Hardware

_MOST_TOKENS, _TEXTS_AT_ONCE = 64, 16


class Texts(NamedTuple):
    """With the topic taken out."""

    means: Tensor
    """(texts, width), of unit length."""
    tokens: Tensor
    """(texts, tokens, width), of unit length."""
    shares: Tensor
    """(texts, tokens): each word's share of the squared lengths, and 0 for the other tokens."""


class Coverage(nn.Module):
    def __init__(self, context: Context, model: Pretrained) -> None:
        super().__init__()
        self.hardware = Hardware.choose(context.device, autocast=True)
        self.network, self._tokenizer = load_transformer(model)
        self._limit = min(_MOST_TOKENS, token_limit(self.network, self._tokenizer))

    def read(self, comments: Sequence[str], points: Sequence[str], topic: str | None) -> tuple[Texts, Texts]:
        # The topic is about as long as the points, so it shares their batch.
        first, second = self._encode(comments), self._encode([*points, topic or ""])
        states, mask, _ = second
        direction = nn.functional.normalize(mask[-1] @ states[-1], dim=0) * bool(topic)
        return _without(direction, *first), _without(direction, *(part[:-1] for part in second))

    def _encode(self, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        """The states, and which tokens are no padding, and which are words."""
        inputs = self._tokenizer(
            list(texts),
            padding=True,
            truncation=True,
            max_length=self._limit,
            return_special_tokens_mask=True,
            return_tensors="pt",
        ).to(self.hardware.device)
        mask = inputs["attention_mask"]
        # Texts of like length are read together, or half of the work would go on padding.
        order, parts = mask.sum(dim=1).argsort(stable=True), []
        with torch.autocast(
            mask.device.type, torch.bfloat16, enabled=self.training and self.hardware.bfloat16
        ):
            for rows in order.split(_TEXTS_AT_ONCE):
                length = int(mask[rows[-1]].sum())
                output = self.network(inputs["input_ids"][rows, :length], mask[rows, :length])
                parts.append(nn.functional.pad(output.last_hidden_state, (0, 0, 0, mask.shape[1] - length)))
        return (
            torch.cat(parts)[order.argsort()].float(),
            mask.float(),
            (1 - inputs["special_tokens_mask"]).float(),
        )


def _without(direction: Tensor, states: Tensor, mask: Tensor, is_word: Tensor) -> Texts:
    states = states - (states @ direction)[..., None] * direction
    squares, unit = states.square().sum(dim=-1) * is_word, nn.functional.normalize
    means = unit((states * mask[..., None]).sum(dim=1), dim=-1)
    return Texts(means, unit(states, dim=-1), unit(squares, p=1, dim=1))


def coverages(comments: Texts, points: Texts) -> Tensor:
    """(comments, points, 2): how well the comment's tokens cover the point's, and the reverse."""
    are_words = (comments.shares > 0)[:, None, :, None] & (points.shares > 0)[None, :, None, :]
    cosines = torch.einsum("cid,pjd->cpij", comments.tokens, points.tokens).masked_fill(~are_words, -1)
    of_point = (cosines.amax(dim=2) * points.shares[None]).sum(dim=-1)
    return torch.stack([of_point, (cosines.amax(dim=3) * comments.shares[:, None]).sum(dim=-1)], dim=-1)
