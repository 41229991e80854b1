"""Pretrained encoders as torch modules that are ready to export."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn

from harness import LoadError, TorchModel
from harness_plugins.encoders.pretrained import Pretrained

_PROBE = "Wind farms kill Birds, but coal plants kill far more of them, and they foul the air as well."
_USUAL_LIMIT = 512


def load_transformer(model: Pretrained) -> tuple[Any, Any]:
    """The network in float32, and its tokenizer."""
    from transformers import AutoModel, AutoTokenizer

    with model.loading():
        network, report = AutoModel.from_pretrained(
            model.name,
            revision=model.hub_revision,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
        tokenizer = AutoTokenizer.from_pretrained(model.name, revision=model.hub_revision)
    # transformers fills in missing weights at random, and makes up an empty tokenizer.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise LoadError(
            f"The model '{model.name}' lacks {len(missing)} of its weights, such as {missing[0]}."
        )
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise LoadError(f"The model '{model.name}' has no tokenizer files.")
    return (network.get_encoder() if network.config.is_encoder_decoder else network).eval(), tokenizer


def token_limit(network: Any, tokenizer: Any) -> int:
    positions = getattr(network.config, "max_position_embeddings", _USUAL_LIMIT)
    # RoBERTa and its kin number their positions from just past the padding index.
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return int(min(tokenizer.model_max_length, positions - (0 if padding is None else padding + 1)))


def transformer_model(model: Pretrained) -> TorchModel:
    network, tokenizer = load_transformer(model)
    limit, backend = token_limit(network, tokenizer), _backend(model, tokenizer)
    return TorchModel(
        module=_EveryLayer(network),
        samples=_samples(backend, limit),
        outputs=[f"layer_{number + 1}" for number in range(network.config.num_hidden_layers)],
        tokenizer=backend,
        metadata={"max_tokens": limit},
    )


def sentence_model(model: Pretrained) -> TorchModel:
    from sentence_transformers import SentenceTransformer

    with model.loading():
        pipeline = SentenceTransformer(
            model.name,
            revision=model.hub_revision,
            device="cpu",
            model_kwargs={"use_safetensors": True, "dtype": torch.float32},
        ).eval()
    if not hasattr(pipeline[0], "auto_model"):
        raise LoadError(
            f"The model '{model.name}' begins with a {type(pipeline[0]).__name__}, not a Transformer."
        )
    limit = min(
        pipeline.max_seq_length or _USUAL_LIMIT, token_limit(pipeline[0].auto_model, pipeline.tokenizer)
    )
    prompt = pipeline.prompts.get(pipeline.default_prompt_name or "") or ""
    backend = _backend(model, pipeline.tokenizer)
    module = _WholePipeline(pipeline, _unpooled_tokens(pipeline, backend, prompt))

    text = _PROBE[: limit // 2].strip()
    with torch.no_grad():
        ids = torch.tensor([backend.encode(prompt + text).ids])
        ours = module(ids, torch.ones_like(ids))[1][0]
    if not torch.allclose(
        ours, pipeline.encode(text, convert_to_tensor=True, show_progress_bar=False), atol=1e-4
    ):
        raise LoadError(f"The model '{model.name}' prepares its text in a way that cannot be exported.")
    return TorchModel(
        module=module,
        samples=_samples(backend, limit, prompt),
        outputs=["tokens", "embedding"],
        tokenizer=backend,
        metadata={"max_tokens": limit, "prompt": prompt},
    )


class _EveryLayer(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, ...]:
        output = self.network(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True)
        return (*output.hidden_states[1:-1], output.last_hidden_state)


class _WholePipeline(nn.Module):
    def __init__(self, pipeline: Any, unpooled_tokens: int) -> None:
        super().__init__()
        self.steps = nn.ModuleList(pipeline)
        self.unpooled_tokens = unpooled_tokens
        self.width = pipeline.truncate_dim

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        features = self.steps[0]({"input_ids": input_ids, "attention_mask": attention_mask})
        tokens = features["token_embeddings"]
        features["attention_mask"] = attention_mask * (attention_mask.cumsum(1) > self.unpooled_tokens)
        for step in self.steps[1:]:
            features = step(features)
        return tokens, features["sentence_embedding"][:, : self.width]


def _unpooled_tokens(pipeline: Any, tokenizer: Tokenizer, prompt: str) -> int:
    """How many leading tokens a model that leaves its prompt out of the pooling skips."""
    if not prompt or all(getattr(step, "include_prompt", True) for step in pipeline):
        return 0
    special = tokenizer.encode(prompt).special_tokens_mask
    return int(len(special) - special[-1])


def _backend(model: Pretrained, tokenizer: Any) -> Tokenizer:
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise LoadError(f"The model '{model.name}' has no fast tokenizer, so its tokens have no offsets.")
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_truncation()
    backend.no_padding()
    return backend


def _samples(tokenizer: Tokenizer, limit: int, prompt: str = "") -> list[dict[str, NDArray[np.int64]]]:
    """A batch to trace, then a short text and a long one, which show a shape that was traced as fixed."""
    samples = []
    for text, batch in ((_PROBE, 2), ("No", 1), (" ".join([_PROBE] * 4), 3)):
        ids = np.array([tokenizer.encode(prompt + text).ids[:limit]] * batch, dtype=np.int64)
        samples.append({"input_ids": ids, "attention_mask": np.ones_like(ids)})
    return samples
