"""The built-in exporter: from a torch module to a checked ONNX graph."""

from collections.abc import Callable

from harness import Exporter, hookimpl

__all__: list[str] = []


def _onnx_exporter() -> Exporter:
    """torch.onnx, with fused operators, float16 and per-token int8, checked against torch."""
    from harness_exports.exporter import OnnxExporter

    return OnnxExporter()


@hookimpl
def register_exporters(register: Callable[[str, Callable[..., Exporter]], None]) -> None:
    register("onnx", _onnx_exporter)


@hookimpl
def register_defaults(register: Callable[[str, str], None]) -> None:
    register("exporter", "onnx")
