"""The machine's limit: an encoder's large matrix products, and nothing else."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from transformers import AutoConfig, AutoTokenizer

from harness.runtime.session import open_with_threads
from harness.runtime.workers import usable_cores

_ROWS = 512
_GPU_ROWS = 65_536


def bare_products(model: str, precision: str) -> Callable[[Sequence[str]], Sequence[str]]:
    """Multiplies as much as the model would for the texts, with a product on each core."""
    config, tokenizer = AutoConfig.from_pretrained(model), AutoTokenizer.from_pretrained(model)
    width, wide = config.hidden_size, config.intermediate_size
    is_integer = precision == "int8"
    kind, result = (TensorProto.UINT8, TensorProto.INT32) if is_integer else (TensorProto.FLOAT,) * 2
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger" if is_integer else "MatMul", ["x", "w"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", kind, (_ROWS, width))],
        [helper.make_tensor_value_info("y", result, (_ROWS, wide))],
        [numpy_helper.from_array(np.ones((width, wide), np.int8 if is_integer else np.float32), "w")],
    )
    saved = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    session = open_with_threads(saved.SerializeToString(), "cpu", threads=1)
    inputs = {"x": np.ones((_ROWS, width), np.uint8 if is_integer else np.float32)}

    def multiply(texts: Sequence[str]) -> Sequence[str]:
        tokens = sum(map(len, tokenizer(list(texts)).input_ids))
        count = round(tokens * config.num_hidden_layers * (4 * width + 2 * wide) / (_ROWS * wide))
        with ThreadPoolExecutor(usable_cores()) as pool:
            assert set(pool.map(lambda _: session.run(None, inputs)[0][0, 0], range(count))) <= {width}
        return texts

    return multiply


def bare_products_on_gpu(model: str, texts: Sequence[str], device: str) -> Callable[[], None]:
    """The model's four products for each layer, in float16, on as many tokens as the texts have."""
    config, tokenizer = AutoConfig.from_pretrained(model), AutoTokenizer.from_pretrained(model)
    width, wide = config.hidden_size, config.intermediate_size
    tokens = sum(map(len, tokenizer(list(texts)).input_ids))
    rows = min(tokens, _GPU_ROWS)
    # Random, since a GPU multiplies zeros faster.
    random = partial(torch.randn, device=device, dtype=torch.float16)
    shapes = [(width, 3 * width), (width, width), (width, wide), (wide, width)]
    products = [(random(rows, inputs), random(inputs, outputs)) for inputs, outputs in shapes]

    def multiply() -> None:
        for activations, weights in products * round(config.num_hidden_layers * tokens / rows):
            result = activations @ weights
        # Reading a value waits for the device.
        assert result[0, 0].isfinite()

    return multiply
