"""Errors that a variable or the machine causes, in the words that real programs gave."""

import sys

import pytest

from tests.faults.test_reasoning import traceback
from tests.support.failing import failure_of

IN_MATPLOTLIB = ("matplotlib/__init__.py", "rcParams['backend'] = backend")
IN_KERAS = ("keras/src/tree/torchtree_impl.py", "from torch.utils import _pytree")


@pytest.mark.parametrize(
    ("error", "frame", "setting"),
    [
        ("ModuleNotFoundError: No module named 'torch'", IN_KERAS, "KERAS_BACKEND"),
        ("AssertionError: SRE module mismatch", IN_KERAS, "PYTHONPATH"),
        (
            "ValueError: Key backend: 'module://matplotlib_inline.backend_inline' is not a valid"
            " value for backend",
            IN_MATPLOTLIB,
            "MPLBACKEND",
        ),
        ("OSError: Unable to open file (unable to lock file, errno = 11)", IN_KERAS, "HDF5_USE"),
        ("UnicodeDecodeError: 'gbk' codec can't decode byte 0xff", IN_KERAS, "PYTHONUTF8"),
    ],
)
def test_the_remedy_names_the_setting(explained, error, frame, setting):
    assert setting in explained(traceback(error, "run()", frame)).findings[0].remedy


def test_a_package_that_fails_to_import_is_not_said_to_be_for_keras_2(explained):
    in_keras_3 = ("keras/src/trainers/trainer.py", "import matplotlib")
    log = traceback("ValueError: no such style", "run()", in_keras_3, IN_MATPLOTLIB)
    assert not any("Keras 2" in each.message for each in explained(log).findings)


@pytest.mark.parametrize(("device", "command"), [("CPU", None), ("GPU", "nvidia-smi")])
def test_nvidia_smi_is_offered_only_for_the_memory_of_the_gpu(explained, device, command):
    error = "ResourceExhaustedError: OOM when allocating tensor with shape[9] and type float on"
    log = traceback(f"{error} /job:localhost/replica:0/task:0/device:{device}:0 by allocator x")
    assert explained(log).findings[0].command == command


@pytest.mark.parametrize(
    ("line", "error", "advised"),
    [
        ("assert _floatx in {'float16', 'float32', 'float64'}", "AssertionError", "keras.json"),
        (
            "listdiff.__doc__ = gen_array_ops.list_diff.__doc__ + listdiff.__doc__",
            "TypeError: unsupported operand type(s) for +: 'NoneType' and 'str'",
            "-OO",
        ),
    ],
)
def test_a_setting_that_stops_the_import_needs_no_new_environment(explained, line, error, advised):
    log = traceback(error, "import tensorflow", ("tensorflow/python/ops/array_ops.py", line))
    first = explained(log).findings[0]
    assert advised in first.advice
    assert first.command is None


def test_a_warning_that_is_set_to_be_an_error(explained):
    program = "import warnings; warnings.warn('old', DeprecationWarning)"
    explanation = explained(failure_of([sys.executable, "-W", "error", "-c", program]))
    assert explanation.error.line == "DeprecationWarning: old"
    assert "set to be errors" in explanation.findings[0].message
    assert explanation.verdict == "unrecognised"
