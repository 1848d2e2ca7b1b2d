"""Errors that came from replacing TensorFlow or NumPy under a running Python."""

import pytest

from tests.faults.test_reasoning import traceback

MIXED = traceback(
    "AttributeError: module 'tensorflow.python.framework.ops' has no attribute "
    "'register_dense_tensor_like_type'",
    "from tensorflow.python.tools import freeze_graph",
    ("tensorflow/python/keras/utils/tf_utils.py", "ops.register_dense_tensor_like_type(Tensor)"),
)


@pytest.mark.parametrize("cell", ["<ipython-input-3-ab12>", "/tmp/ipykernel_52/4410.py"])
def test_a_notebook_is_told_to_restart_first(explained, cell):
    in_script = explained(MIXED).findings[0]
    in_notebook = explained(MIXED.replace("train.py", cell)).findings[0]
    assert "restart" not in in_script.remedy
    assert in_notebook.advice.endswith(
        f"restart the kernel. If that does not help: {in_script.advice}"
    )


def test_a_restart_is_not_offered_for_a_name_that_the_cell_itself_lacks(explained):
    log = traceback("AttributeError: module 'scipy.misc' has no attribute 'imread'")
    first = explained(log.replace("train.py", "<ipython-input-3-ab12>")).findings[0]
    assert first.code == "dependency-mismatch"
    assert "restart" not in first.remedy


def test_two_numpys_that_call_each_other(explained):
    inner = "numpy/core/_dtype.py", "return _scalar_str(dtype, short=short)"
    log = traceback("RecursionError: maximum recursion depth exceeded", "import tensorflow", inner)
    first = explained(log.replace("train.py", "<ipython-input-3-ab12>")).findings[0]
    assert first.remedy.count("restart the kernel") == 1
    assert "NumPy 1 and of NumPy 2" in first.message
