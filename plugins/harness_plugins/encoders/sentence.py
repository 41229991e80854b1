"""A whole sentence-transformers model: its token vectors, and its own embedding."""

from collections.abc import Sequence
from pathlib import Path

from harness import Context, Graph, Tokens, TorchModel
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.encoders.shared import remembered_tokens

_ORGANISATION = "sentence-transformers"


class SentenceEncoder:
    """A sentence-transformers model with all its layers. The default model is all-mpnet-base-v2."""

    is_only_a_graph = True

    def __init__(
        self, context: Context, model: str = "all-mpnet-base-v2", *, prompt: str | None = None
    ) -> None:
        is_short_name = "/" not in model and not Path(model).expanduser().is_dir()
        self._context, self._prompt = context, prompt
        self._model = resolve(f"{_ORGANISATION}/{model}" if is_short_name else model)
        self.provenance = self._model.provenance

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        return remembered_tokens(self._context, self.graph(), texts)

    def graph(self) -> Graph:
        return self._context.graph(
            self._model.name, f"sentence {self._model.revision} {self._prompt!r}", self.torch_model
        )

    def torch_model(self) -> TorchModel:
        from harness_plugins.encoders.torch_models import sentence_model

        return sentence_model(self._model, self._prompt)
