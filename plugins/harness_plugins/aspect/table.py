"""The encoder of `aspect_static`."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from harness import Context, Graph, Tokens, TorchModel
from harness_plugins.encoders.shared import remembered_tokens

TABLE = Path(__file__).with_name("shipped") / "table.safetensors"
TOKENIZER = TABLE.with_name("tokenizer.json")


class TableEncoder:
    """A fixed vector for each token, distilled from `aspect`, and blended with its neighbours'."""

    is_only_a_graph = True

    def __init__(self, context: Context) -> None:
        self._context = context
        context.credit(TABLE.with_name("README.md"))
        revision = hashlib.sha256(TABLE.read_bytes()).hexdigest()[:16]
        self.provenance = {"model": "shipped", "revision": revision}

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        return remembered_tokens(self._context, self.graph(), texts)

    def graph(self) -> Graph:
        return self._context.graph("the table of tokens", self.provenance["revision"], self.torch_model)

    def torch_model(self) -> TorchModel:
        from harness_plugins.aspect.look_up import look_up_model

        return look_up_model(TABLE, TOKENIZER)
