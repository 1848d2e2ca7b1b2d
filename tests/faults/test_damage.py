"""A library of TensorFlow that is not there, and whose fault that is."""

import pytest

from tests.faults.test_reasoning import traceback

ABSENT = "ImportError: {}: cannot open shared object file: No such file or directory"
LOADER = (
    "tensorflow/python/pywrap_tensorflow.py",
    "from tensorflow.python._pywrap_tensorflow_internal import *",
)
CHECK = (
    "tensorflow/python/platform/self_check.py",
    "from tensorflow.python.platform import _pywrap_cpu_feature_guard",
)


@pytest.mark.parametrize(
    ("library", "frame", "code"),
    [
        ("libtensorflow_framework.so.2", LOADER, "mixed-tensorflow"),
        ("libtensorflow_framework.so.2", CHECK, "mixed-tensorflow"),
        ("_pywrap_tensorflow_internal.so", LOADER, "mixed-tensorflow"),
        ("libtensorflow_framework.so.2", ("warp/ops.py", "import _warp"), "custom-op-abi"),
    ],
)
def test_it_depends_on_who_loads_it(explained, library, frame, code):
    assert explained(traceback(ABSENT.format(library), "import x", frame)).findings[0].code == code
