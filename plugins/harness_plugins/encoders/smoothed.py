"""A sentence-transformers model whose token vectors are blended with their neighbours'."""

from harness import Context, Graph, TorchModel
from harness_plugins.encoders.sentence import SentenceEncoder


class SmoothedEncoder(SentenceEncoder):
    """Token vectors that take in their neighbours', for matching. The default model is all-MiniLM-L6-v2."""

    is_only_a_graph = True

    def __init__(self, context: Context, model: str = "all-MiniLM-L6-v2") -> None:
        super().__init__(context, model)

    def graph(self) -> Graph:
        return self._context.graph(self._model.name, f"smoothed {self._model.revision}", self.torch_model)

    def torch_model(self) -> TorchModel:
        from harness_plugins.encoders.torch_models import smoothed_model

        return smoothed_model(super().torch_model())
