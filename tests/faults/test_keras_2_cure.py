"""tf-keras does not help code that imports keras itself."""

import pytest

from tests.faults.test_reasoning import traceback
from tfenv.doctor.keras_cure import with_way_to_keras_2
from tfenv.faults.remedies.experiments import experiments

CALL = "model.fit_generator(batches)"


@pytest.fixture
def found(explained_in):
    log = traceback("AttributeError: 'Sequential' object has no attribute 'fit_generator'", CALL)
    return explained_in(log, tensorflow="2.18.0", keras="3.8.0")


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        (f"from keras.models import Sequential\n{CALL}", "--tf 2.15"),
        (f"from tensorflow.keras.models import Sequential\n{CALL}", "--keras 2"),
        ("import keras  # and no longer that call", "--keras 2"),
    ],
)
def test_the_failing_file_s_imports_decide(found, matrix, tmp_path, code, flags):
    (tmp_path / "train.py").write_text(code)
    cure = with_way_to_keras_2(found.findings[0], found.frames, tmp_path, matrix)
    assert str(cure.change) == flags and cure.command.endswith(flags)


def test_try_goes_on_to_the_older_release(found, matrix):
    assert [str(each.change) for each in experiments(found, matrix)] == ["--tf 2.15"]


@pytest.mark.parametrize("path", ["a\0b.py", "x" * 400 + ".py", "../a.py", "<stdin>", "."])
def test_a_path_that_is_no_file_of_the_project_changes_nothing(
    explained_in, matrix, tmp_path, path
):
    error = "AttributeError: 'Sequential' object has no attribute 'fit_generator'"
    found = explained_in(traceback(error, CALL).replace("train.py", path), tensorflow="2.18.0")
    cure = with_way_to_keras_2(found.findings[0], found.frames, tmp_path, matrix)
    assert str(cure.change) == "--keras 2"
