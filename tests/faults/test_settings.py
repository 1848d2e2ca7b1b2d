"""Errors that a variable or the machine causes, in the words that real programs gave."""

import pytest

from tests.faults.test_reasoning import traceback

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
