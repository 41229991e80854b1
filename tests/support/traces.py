"""Tracing a network takes seconds however tiny it is, so the tests trace each architecture once.

A later export of the same architecture gets that graph with its own weights. The exporter still checks every
graph against torch, so a trace that did not fit would fail the test.
"""

import functools
import types

import joblib
import numpy as np
import onnx_ir
import torch
from filelock import FileLock
from torch.onnx._internal.exporter import _ir_passes

# A test may define a class again under the same name, so only these are known by their names.
_PACKAGES = (
    "builtins",
    "harness",
    "harness_exports",
    "harness_plugins",
    "sentence_transformers",
    "torch",
    "transformers",
)
_EXPORT = torch.onnx.export


class _UnknownCodeError(Exception):
    pass


def shared_export(folder, module, arguments, *, input_names, output_names, **options):
    """In place of `torch.onnx.export`. The workers share `folder`."""
    if "dynamic_shapes" not in options:
        # Optimum's own export, which is not ours to share.
        return _EXPORT(module, arguments, input_names=input_names, output_names=output_names, **options)
    axes = zip(arguments[0], options["dynamic_shapes"][0], strict=True)
    shapes = [
        ([n for axis, n in enumerate(a.shape) if axis not in varying], str(a.dtype)) for a, varying in axes
    ]
    try:
        path = folder / f"{joblib.hash([_architecture(module, set()), shapes, repr(options)])}.onnx"
    except _UnknownCodeError:
        return _EXPORT(module, arguments, input_names=input_names, output_names=output_names, **options)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            # Optimising would fold the weights into other constants.
            _EXPORT(module, arguments, optimize=False, **options).save(path)
    model = onnx_ir.load(path)
    weights = dict(
        [*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False)]
    )
    for name in weights.keys() & model.graph.initializers.keys():
        model.graph.initializers[name].const_value = onnx_ir.tensor(weights[name].detach().numpy(), name=name)
    (program := torch.onnx.ONNXProgram(model, None)).optimize()
    # As torch does, once it has optimised.
    _ir_passes.rename_inputs(program.model, input_names)
    _ir_passes.rename_outputs(program.model, output_names)
    return program


def _architecture(value, seen):
    """All that a trace may depend on, but for the values of parameters and buffers."""
    if isinstance(value, torch.Tensor):
        return value.detach().numpy()
    if value is None or isinstance(value, str | int | float | np.ndarray):
        return value
    if isinstance(value, dict):
        return [
            (str(key), _architecture(item, seen))
            for key, item in value.items()
            if not str(key).endswith("name_or_path")
        ]
    if isinstance(value, list | tuple | set):
        return [_architecture(item, seen) for item in (sorted(value) if isinstance(value, set) else value)]
    if isinstance(value, types.MethodType):
        return _architecture([value.__func__, value.__self__], seen)
    if isinstance(value, functools.partial):
        return _architecture([value.func, value.args, value.keywords], seen)
    code = value if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType) else type(value)
    if not issubclass(type(value), torch.nn.Module) and code is not value:
        return code.__qualname__, repr(value) if isinstance(value, torch.dtype) else _configuration(
            value, seen
        )
    if (code.__module__ or "torch").partition(".")[0] not in _PACKAGES:
        raise _UnknownCodeError
    name = f"{code.__module__}.{code.__qualname__}"
    if code is value or id(value) in seen:
        return name
    seen.add(id(value))
    state = dict(vars(value))
    for group in ("_parameters", "_buffers"):
        state[group] = {
            key: None if t is None else (*t.shape, str(t.dtype)) for key, t in state[group].items()
        }
    # An LSTM lists its parameters twice more.
    return name, _architecture({key: item for key, item in state.items() if "_flat_weight" not in key}, seen)


def _configuration(value, seen):
    """Of an object that a module holds. Only a configuration shapes its computation."""
    return _architecture(vars(value), seen) if type(value).__name__.endswith("Config") else None
