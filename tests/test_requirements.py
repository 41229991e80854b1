import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_install_without_torch_has_the_packages_own_ranges():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = set(re.findall(r"^\w.*", (ROOT / "requirements-serving.txt").read_text(), re.MULTILINE))
    ranges = {requirement.partition(";")[0] for requirement in declared}
    assert listed <= ranges
    assert {re.match(r"[\w-]+", left_out)[0] for left_out in ranges - listed} == {
        "onnx",
        "onnxruntime-gpu",
        "onnxscript",
        "sentence-transformers",
        "torch",
        "transformers",
    }
