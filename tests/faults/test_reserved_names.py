"""An attribute of the program's class that Keras 3 has made read-only."""

import pytest

from tests.faults.test_reasoning import traceback

SETTING = [
    ("keras/src/layers/layer.py", "return super().__setattr__(name, value)"),
    ("tensorflow/python/trackable/autotrackable.py", "super().__setattr__(name, value)"),
]


def refusal(name, *frames):
    error = f"AttributeError: property '{name}' of 'Mine' object has no setter"
    return traceback(error, f"self.{name} = value", *frames)


def test_a_new_name_of_a_layer_is_cured_by_keras_2(explained):
    cause = explained(refusal("path", *SETTING)).findings[0]
    assert (cause.code, cause.is_certain, str(cause.change)) == ("keras-3", True, "--keras 2")
    assert "path, which is a read-only name of Layer" in cause.message


@pytest.mark.parametrize(("name", "base"), [("num_batches", "PyDataset"), ("dtype", "Loss")])
def test_without_a_frame_of_keras_it_is_a_guess(explained, name, base):
    cause = explained(refusal(name)).findings[0]
    assert f"name of {base}" in cause.message and not cause.is_certain


@pytest.mark.parametrize("log", [refusal("path"), refusal("colour"), refusal("weights", *SETTING)])
def test_other_read_only_names_are_not_blamed_on_keras_3(explained, log):
    assert not any("Keras 3 on" in each.message for each in explained(log).findings)
