"""The cross-encoder's network."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

Inputs = dict[str, Tensor]
"""The arguments of the layers to train, for one ordered pair."""


class PairClassifier(nn.Module):
    """The layers to train, and a logit from the first token's last state."""

    def __init__(self, upper: Any) -> None:
        super().__init__()
        self.upper = upper
        self.logit = nn.Linear(upper.config.hidden_size, 1)

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        device = self.logit.weight.device
        padded = {
            name: nn.utils.rnn.pad_sequence([pair[name] for pair in batch], batch_first=True).to(device)
            for name in batch[0]
        }
        given = {name: t.float() if t.is_floating_point() else t for name, t in padded.items()}
        logits: Tensor = self.logit(self.upper(**given).last_hidden_state[:, 0])
        return logits.squeeze(-1).float()


class EndToEnd(nn.Module):
    """From token ids to the probability that the pair is similar, for export."""

    def __init__(self, lower: Any, classifier: PairClassifier, has_segments: bool) -> None:
        super().__init__()
        self.lower, self.classifier, self.has_segments = lower, classifier, has_segments

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> tuple[Tensor]:
        given = {"input_ids": ids, **({"token_type_ids": segments} if self.has_segments else {})}
        if self.lower is not None:
            given = {"inputs_embeds": self.lower(**given, attention_mask=mask).last_hidden_state}
        states = self.classifier.upper(**given, attention_mask=mask).last_hidden_state
        return (self.classifier.logit(states[:, 0]).squeeze(-1).sigmoid(),)
