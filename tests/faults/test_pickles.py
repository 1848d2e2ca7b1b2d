"""Pickles that one version wrote and another read, in the words of the real errors."""

import pytest

from tests.faults.test_reasoning import traceback
from tfenv.faults.change import Change

LOADS = "value = pickle.load(file)"
MISSING = "ModuleNotFoundError: No module named '{}'"


@pytest.mark.parametrize(
    ("error", "change"),
    [
        (MISSING.format("numpy._core"), Change(("numpy>=2",))),
        (MISSING.format("keras.src.preprocessing"), Change(("keras<3.0",))),
        (MISSING.format("keras.src.models.sequential"), Change(("keras>=3.0",))),
        ("ValueError: unsupported pickle protocol: 5", Change(python=">=3.8")),
    ],
)
def test_the_command_moves_to_the_versions_that_wrote_it(explained, error, change):
    assert explained(traceback(error, LOADS)).findings[0].command == change.command()


def test_the_file_asks_for_a_module_and_not_the_code(explained):
    finding = explained(traceback(MISSING.format("sklearn"), LOADS)).findings[0]
    assert finding.message.startswith("The pickled file imports sklearn")


@pytest.mark.parametrize(
    ("source", "verdict"), [(LOADS, "environment"), ("Tree(1)", "unrecognised")]
)
def test_a_class_that_changed_since_it_was_pickled(explained, source, verdict):
    error = "TypeError: __cinit__() takes exactly 4 positional arguments (3 given)"
    assert explained(traceback(error, source, ("sklearn/tree/_tree.pyx", ""))).verdict == verdict


def test_no_version_is_offered_to_be_read_from_a_tflite_file(explained):
    finding = explained(traceback("ValueError: Op builtin_code out of range: 142.")).findings[0]
    assert (finding.code, finding.command) == ("model-from-newer-keras", None)
