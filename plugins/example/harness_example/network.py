"""The encoder's torch module and tokenizer, which are imported only for an export."""

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor, nn

_WIDTH = 256


class TrigramNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Seeded, since the same plugin must give the same vectors.
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self.bytes, self.mix = nn.Embedding(257, _WIDTH), nn.Linear(3 * _WIDTH, _WIDTH)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """No token looks ahead, so padding changes nothing and the mask is not needed."""
        padded = nn.functional.pad(self.bytes(input_ids), (0, 0, 2, 0))
        return torch.sin(8 * self.mix(torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], dim=-1)))


def byte_tokenizer() -> Tokenizer:
    """With a special token first, so that even an empty text has a vector."""
    vocabulary = ["<s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: index for index, token in enumerate(vocabulary)}, []))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return tokenizer
