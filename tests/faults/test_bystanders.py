"""Errors of packages beside TensorFlow, worded as the real packages word them."""

import pytest
from packaging.version import Version

from tests.faults.test_reasoning import traceback

ALIAS = "AttributeError: module 'numpy' has no attribute '{}'"
REMOVED = "AttributeError: `np.sctypes` was removed in the NumPy 2.0 release."
NUMBA = "ImportError: Numba needs NumPy 1.22 or greater. Got NumPy 1.19."


@pytest.mark.parametrize(
    ("error", "command"),
    [
        (ALIAS.format("float"), 'tfenv create --from . --with "numpy<1.24"'),
        (ALIAS.format("bool8"), 'tfenv create --from . --with "numpy<2"'),
        (REMOVED, 'tfenv create --from . --with "numpy<2"'),
        (NUMBA, "tfenv create --from ."),
    ],
)
def test_doctor_is_not_offered_for_what_it_does_not_check(explained, error, command):
    log = traceback(error, "import shap", ("shap/utils.py", "check()"))
    assert explained(log).findings[0].command == command


@pytest.mark.parametrize("error", [ALIAS.format("object"), REMOVED])
def test_doctor_repairs_what_tensorflow_itself_needs(explained, error):
    log = traceback(error, "import tensorflow", ("tensorflow/python/framework/dtypes.py", "f()"))
    assert explained(log).findings[0].command == "tfenv doctor --fix"


@pytest.mark.parametrize(
    ("line", "stated"),
    [
        ("Your TensorFlow version is newer than 2.4.0 and so graph support is removed.", None),
        ("This requires TensorFlow version 2.11.0.", None),
        ("TensorFlow version >= 2.11 works.", None),
        ("Use TensorFlow version 2.11.0 or higher.", None),
        ("The TensorFlow version must be 2.11.0. Your TensorFlow version is 2.4.4.", "2.4.4"),
        ("TensorFlow version: 2.4.4+nv", "2.4.4"),
    ],
)
def test_a_bound_is_not_taken_for_the_installed_version(explained, line, stated):
    assert explained(line).facts.tensorflow == (stated and Version(stated))


def test_a_package_with_keras_in_its_name_is_not_keras(explained):
    error = "RuntimeError: The Tensorflow package version needs to be at least 2.11.0 for KerasCV"
    log = traceback(error, "import keras_cv", ("keras_cv/version_check.py", "raise error"))
    assert explained(log).findings[0].code == "companion-version-skew"


def test_r_gives_its_message_below_the_place(explained):
    log = (
        'Error in image_load("a.png") : \n  The Pillow Python package is required to load images\n'
    )
    assert explained(log).findings[0].change.packages == ("pillow",)


@pytest.mark.parametrize(
    "error",
    [
        "AttributeError: 'tuple' object has no attribute 'copy'",
        "ValueError: The requested array has an inhomogeneous shape after 1 dimensions."
        " The detected shape was (2,) + inhomogeneous part.",
    ],
)
def test_the_pair_from_gyms_reset_fails_far_from_the_call(explained, error):
    assert explained(traceback(error, "keep(observation)")).findings[0].change.packages == (
        "gym<0.26",
    )
    assert "gym" not in explained(traceback(error, "keep(row)")).findings[0].message


@pytest.mark.parametrize(
    ("call", "argument", "codes"),
    [("Layer.add_variable", "initializer", ["keras-3"]), ("Dense.__init__", "units", [])],
)
def test_an_argument_that_keras_came_to_require(explained, call, argument, codes):
    log = traceback(f"TypeError: {call}() missing 1 required positional argument: '{argument}'")
    assert [each.code for each in explained(log).findings if each.is_problem] == codes
