"""The fused graph, and the one without padding. Only a GPU can run the latter as it is."""

from collections import Counter

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from scipy.special import erf, softmax

from harness import Target, open_session
from harness_exports.exporter import OnnxExporter
from harness_plugins.encoders.pretrained import resolve
from harness_plugins.encoders.torch_models import transformer_model


@pytest.fixture(scope="module", params=["fp32", "fp16"])
def exported(request, tmp_path_factory, tiny_bert):
    model, folder = transformer_model(resolve(tiny_bert)), tmp_path_factory.mktemp("graph")
    OnnxExporter().export(model, Target("cpu", request.param), folder / "model.onnx")
    return model, folder, request.param


def operators(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)


def test_each_layer_is_four_products_and_fused_operators(exported):
    _, folder, precision = exported
    shared = {"EmbedLayerNormalization": 1, "MatMul": 8, "SkipLayerNormalization": 4, "BiasGelu": 2}
    plain, packed = operators(folder / "model.onnx"), operators(folder / "model.cuda.onnx")
    assert plain.items() >= (shared | {"MultiHeadAttention": 2}).items()
    assert packed.items() >= (shared | {"PackedMultiHeadAttention": 2, "RemovePadding": 1}).items()
    assert not {"Softmax", "Erf"} & {*plain, *packed}
    matrices = {
        each.data_type for each in onnx.load(folder / "model.onnx").graph.initializer if each.dims[1:]
    }
    assert matrices == {onnx.TensorProto.FLOAT16 if precision == "fp16" else onnx.TensorProto.FLOAT}


def test_the_int8_graph_has_nothing_that_is_slow_on_a_cpu(tmp_path, tiny_bert):
    OnnxExporter().export(
        transformer_model(resolve(tiny_bert)), Target("cpu", "int8"), tmp_path / "model.onnx"
    )
    found = operators(tmp_path / "model.onnx")
    assert (found["MatMulIntegerToFloat"], found["LayerNormalization"]) == (8, 4)
    assert not {"MatMul", "SkipLayerNormalization"} & set(found)


def test_the_packed_graph_is_valid_and_lacks_only_cuda_kernels(exported):
    with pytest.raises(Exception, match=r"NOT_IMPLEMENTED.*RemovePadding"):
        open_session(exported[1] / "model.cuda.onnx")


def normalised(x, gamma, beta, epsilon):
    wide = x.astype(np.float64)
    centred = wide - wide.mean(-1, keepdims=True)
    return (centred / np.sqrt(wide.var(-1, keepdims=True) + epsilon) * gamma + beta).astype(x.dtype)


class Contrib(OpRun):
    """The operators as ONNX Runtime's documentation defines them."""

    op_domain = "com.microsoft"


class EmbedLayerNormalization(Contrib):
    def _run(self, ids, segments, words, positions, kinds, gamma, beta, epsilon):
        return normalised(words[ids] + positions[: ids.shape[1]] + kinds[segments], gamma, beta, epsilon), ids


class SkipLayerNormalization(Contrib):
    def _run(self, x, skip, gamma, beta, bias, epsilon):
        return (normalised(x + skip + bias, gamma, beta, epsilon),)


class BiasGelu(Contrib):
    def _run(self, x, bias):
        return (((x + bias) * (1 + erf((x + bias) / 2**0.5)) / 2).astype(x.dtype),)


class RemovePadding(Contrib):
    def _run(self, x, lengths):
        real = np.arange(x.shape[1]) < lengths[:, None]
        offsets = np.argsort(~real.ravel(), kind="stable").reshape(real.shape)
        return x[real], offsets, np.r_[0, lengths.cumsum()], lengths.max(keepdims=True)


class RestorePadding(Contrib):
    def _run(self, x, offsets):
        padded = np.zeros((offsets.size, x.shape[1]), x.dtype)
        padded[offsets.ravel()[: len(x)]] = x
        return (padded.reshape(*offsets.shape, -1),)


class PackedMultiHeadAttention(Contrib):
    def _run(self, query, key, value, bias, offsets, boundaries, num_heads):
        assert (query.ndim, len(boundaries)) == (2, len(offsets) + 1)
        joined = (np.hstack([query, key, value]) + bias).reshape(len(query), 3, num_heads, -1)
        mixed = []
        for text in np.split(joined.astype(np.float64), boundaries[1:-1]):
            q, k, v = text.transpose(1, 2, 0, 3)
            mixed.append(np.hstack(softmax(q @ k.swapaxes(1, 2) / q.shape[-1] ** 0.5, axis=-1) @ v))
        return (np.vstack(mixed).astype(query.dtype),)


def test_the_packed_graph_computes_what_the_padded_one_does(exported):
    model, folder, precision = exported
    batch = model.samples[-1]
    real = batch["attention_mask"] > 0
    assert not real.all()
    packed = ReferenceEvaluator(onnx.load(folder / "model.cuda.onnx"), new_ops=Contrib.__subclasses__())
    for ours, plain in zip(
        packed.run(None, batch), open_session(folder / "model.onnx").run(None, batch), strict=True
    ):
        np.testing.assert_allclose(ours[real], plain[real], atol=2e-2 if precision == "fp16" else 1e-4)
