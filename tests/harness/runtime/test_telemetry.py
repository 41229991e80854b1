import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_onnx_runtimes_telemetry_is_off_before_it_is_imported():
    code = "import os, sys, harness; print('onnxruntime' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=unset).split() == [b"False", b"1"]
