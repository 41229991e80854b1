"""Why ONNX Runtime does or does not work on this machine."""

import ctypes
import sys
from dataclasses import dataclass
from importlib.metadata import distributions

from harness.api.errors import UsageError, explain
from harness.runtime.cuda import load_libraries
from harness.runtime.session import check_cuda

# They all install the module `onnxruntime`, each over the last one's files.
_WHEELS = ("onnxruntime", "onnxruntime-gpu", "onnxruntime-openvino", "onnxruntime-directml")
_LIBRARIES = {
    # On Linux, and on Windows. {} is CUDA's major version.
    "NVIDIA driver": ("libcuda.so.1", "nvcuda.dll"),
    "CUDA runtime": ("libcudart.so.{}", "cudart64_{}.dll"),
    "cuBLAS": ("libcublasLt.so.{}", "cublasLt64_{}.dll"),
    "cuRAND": ("libcurand.so.10", "curand64_10.dll"),
    "cuDNN 9": ("libcudnn.so.9", "cudnn64_9.dll"),
}


@dataclass(frozen=True)
class Finding:
    subject: str
    state: str
    """`ok`, `missing` for what only a GPU needs, or `broken`."""
    detail: str


def diagnose() -> list[Finding]:
    findings = [_wheels()]
    try:
        import onnxruntime

        providers = onnxruntime.get_available_providers()
    except Exception as error:
        return [*findings, Finding("ONNX Runtime", "broken", f"It cannot be imported. {explain(error)}")]
    findings.append(Finding("ONNX Runtime", "ok", f"Version {onnxruntime.__version__} runs on the CPU."))
    if "CUDAExecutionProvider" not in providers:
        advice = "This build has no CUDA provider. On Linux or Windows, onnxruntime-gpu alone has it."
        return [*findings, Finding("CUDA", "missing", advice)]
    load_libraries()
    major = str(getattr(onnxruntime, "cuda_version", None) or "13").partition(".")[0]
    findings += [
        _library(what, files[sys.platform == "win32"].format(major)) for what, files in _LIBRARIES.items()
    ]
    try:
        check_cuda()
    except UsageError as error:
        cause = str(error).partition(" `harness doctor`")[0].removesuffix(" Or use --device cpu.")
        return [*findings, Finding("CUDA", "missing", f"This build needs CUDA {major}. {cause}")]
    return [*findings, Finding("CUDA", "ok", "A graph runs on the CUDA provider.")]


def _wheels() -> Finding:
    installed = {
        found.name.lower().replace("_", "-"): found.version for found in distributions() if found.name
    }
    found = [name for name in _WHEELS if name in installed]
    listed = " and ".join(f"{name} {installed[name]}" for name in found)
    if len(found) == 1:
        return Finding("Wheel", "ok", listed)
    if not found:
        return Finding("Wheel", "broken", "None is installed. Install onnxruntime, or onnxruntime-gpu.")
    return Finding(
        "Wheel",
        "broken",
        f"{listed} are installed together, and overwrite each other's files. "
        f"Run `pip uninstall {' '.join(found)}`, then install one of them.",
    )


def _library(what: str, file: str) -> Finding:
    try:
        ctypes.CDLL(file)
    except OSError:
        advice = (
            "Install the driver, or start the container with its GPUs."
            if "driver" in what
            else "Run `pip install 'onnxruntime-gpu[cuda,cudnn]'`, or put it on the library path."
        )
        return Finding(what, "missing", f"{file} does not load. {advice}")
    return Finding(what, "ok", file)
