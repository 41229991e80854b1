"""The cross-encoder's network."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

Inputs = dict[str, Tensor]
"""The arguments of the layers to train, for one ordered pair."""


class Judge(nn.Module):
    """The layers to train, and a logit from the first token's last state."""

    def __init__(self, upper: Any) -> None:
        super().__init__()
        self.upper = upper
        self.logit = nn.Linear(upper.config.hidden_size, 1)

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        device = self.logit.weight.device
        padded = {
            name: nn.utils.rnn.pad_sequence([each[name] for each in batch], batch_first=True).to(device)
            for name in batch[0]
        }
        given = {name: each.float() if each.is_floating_point() else each for name, each in padded.items()}
        logits: Tensor = self.logit(self.upper(**given).last_hidden_state[:, 0])
        return logits.squeeze(-1).float()


class Whole(nn.Module):
    """From token ids to the chance that the pair is similar, for export."""

    def __init__(self, lower: Any, judge: Judge, has_segments: bool) -> None:
        super().__init__()
        self.lower, self.judge, self.has_segments = lower, judge, has_segments

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> tuple[Tensor]:
        given = {"input_ids": ids, **({"token_type_ids": segments} if self.has_segments else {})}
        if self.lower is not None:
            given = {"inputs_embeds": self.lower(**given, attention_mask=mask).last_hidden_state}
        states = self.judge.upper(**given, attention_mask=mask).last_hidden_state
        return (self.judge.logit(states[:, 0]).squeeze(-1).sigmoid(),)
