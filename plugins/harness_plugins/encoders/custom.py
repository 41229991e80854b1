"""A third party's torch module as an encoder, with no export code of its own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from harness import Context, Tokens, TorchModel
from harness_plugins.encoders.shared import remembered_tokens


class TorchEncoder(ABC):
    """Subclass it with `load`. It then runs on ONNX Runtime in any precision, and can be exported."""

    max_tokens = 512
    """Longer text is read in windows."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.provenance: dict[str, str] = {}
        """Name the weights here. An export is reused until this or the subclass's file or package changes."""

    @abstractmethod
    def load(self) -> tuple[Any, Any]:
        """A module from `input_ids` and `attention_mask` to (batch, tokens, width), and a fast tokenizer."""

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        name = type(self).__qualname__
        revision = repr((type(self).__module__, name, self.max_tokens, sorted(self.provenance.items())))
        graph = self.context.graph(name, revision, self.torch_model)
        return remembered_tokens(self.context, graph, texts)

    def torch_model(self) -> TorchModel:
        from harness_plugins.encoders.torch_models import custom_model

        return custom_model(*self.load(), self.max_tokens)
