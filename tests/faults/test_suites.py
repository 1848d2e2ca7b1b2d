"""Kinds of error that packages' own tests give under a release that they were not made for."""

import pytest

from tests.faults.test_reasoning import traceback

PRIVATE_KERAS = ("tensorflow/python/keras/utils/generic_utils.py", "raise ValueError(")
UNKNOWN_LAYER = traceback("ValueError: Unknown layer: MyBlock", "from_config(c)", PRIVATE_KERAS)


def test_the_private_copy_of_keras_is_blamed_only_where_it_is_one(explained):
    assert explained(UNKNOWN_LAYER).verdict == "program"
    finding = explained(UNKNOWN_LAYER.replace("python3.9", "python3.10")).findings[0]
    assert (finding.code, str(finding.change)) == ("keras-tf-version-skew", "--tf 2.5")


@pytest.mark.parametrize(
    ("error", "source", "code", "command"),
    [
        (
            "AttributeError: 'Tensor' object has no attribute '_keras_history'",
            "layer = outputs._keras_history[0]",
            "keras-tf-version-skew",
            "tfenv create --from .",
        ),
        (
            "TypeError: __init__() missing 1 required positional argument: 'name'",
            "super(Mine, self).__init__(**kwargs)",
            "keras-3",
            "tfenv create --from .",
        ),
        (
            "ValueError: Could not interpret optimizer identifier: <keras_mine.Mine object at 0x1>",
            "model.compile(mine)",
            "companion-version-skew",
            "tfenv create --from .",
        ),
        (
            "AttributeError: module 'keras' has no attribute 'applications'",
            "keras.applications.VGG16()",
            "keras-tf-version-skew",
            None,
        ),
        (
            "AttributeError: 'Variable' object has no attribute 'initializer'",
            "session.run(weight.initializer)",
            "keras-3",
            "tfenv create --from . --keras 2",
        ),
        (
            "OSError: Unable to create file (errno = 21, error message = 'Is a directory')",
            "hdf5_format.save_model_to_hdf5(model, path)",
            "tensorflow-too-old",
            'tfenv create --from . --tf ">=2,<2.16"',
        ),
        (
            "ValueError: In a nested call() argument, you cannot mix tensors and non-tensors.",
            "layer([array, sparse])",
            "keras-3",
            "tfenv create --from . --keras 2",
        ),
    ],
)
def test_the_cause_and_its_command(explained, error, source, code, command):
    finding = explained(traceback(error, source)).findings[0]
    assert (finding.code, finding.command) == (code, command)
    assert command or not finding.change
