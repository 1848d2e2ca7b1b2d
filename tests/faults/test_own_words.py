"""Errors in a package's own words, of the forms that published packages raise."""

import pytest

from tests.faults.test_reasoning import traceback


def raised_by_a_package(error):
    return traceback(error, "run()", ("helper/checks.py", "raise error"))


@pytest.mark.parametrize(
    ("error", "package"),
    [
        ("ValueError: The plot needs matplotlib to be installed.", "matplotlib"),
        ("ImportError: Transformers must be installed for this.", "transformers"),
        ("AssertionError: OpenCV is not installed.", "opencv-python"),
        ("RuntimeError: PyTorch should be installed.", "torch"),
        ("ImportError: pycocotools not installed! Run pip install --upgrade x", "pycocotools"),
        ("RuntimeError: Make sure you have installed `pydot`.", "pydot"),
    ],
)
def test_a_known_package_that_is_said_to_be_absent_is_added(explained, error, package):
    found = explained(raised_by_a_package(error)).findings[0]
    assert (found.code, found.change.packages) == ("package-missing", (package,))


@pytest.mark.parametrize(
    ("error", "named"),
    [
        ("ValueError: nmslib is not installed.", "something"),
        ("Exception: This needs a reader: pip install -q textract", "textract"),
        (
            "RuntimeError: \n\nfold is not installed. Run `pip install folding[full]`",
            "folding[full]",
        ),
        ("gym.error.DependencyNotInstalled: Run `pip install gym[box2d]`", "gym[box2d]"),
        ("OSError: No mpirun. Ensure that Open MPI is installed.", "something"),
    ],
)
def test_an_unknown_package_is_reported_and_never_installed(explained, error, named):
    for log in (error, raised_by_a_package(error)):
        found = explained(log).findings[0]
        assert (found.code, found.is_certain) == ("package-missing", False)
        assert not found.change.packages
        assert named in found.message


def test_absent_tensorflow_is_not_taken_for_an_old_one(explained):
    error = "ImportError: Tensorflow is not installed. Run `pip install --upgrade tensorflow`"
    assert explained(raised_by_a_package(error)).findings[0].code == "tensorflow-missing"


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("TF>=1.3 is required!", "tensorflow-too-old"),
        ("This requires tf-2.0 or newer", "tensorflow-too-old"),
        ("This requires TensorFlow 2.4 or greater.", "tensorflow-too-old"),
        ("Options are not supported for TF < 2.3.x", "tensorflow-too-old"),
        ("Ragged input is not available in TF 1.x.", "tensorflow-too-old"),
        ("Tensorflow v1.x is not supported.", "tensorflow-too-old"),
        ("TPUs are only supported for TF version <= 2.1.0", "tensorflow-too-new"),
        ("Only Tensorflow 1.x supported.", "tensorflow-too-new"),
        ("This layer is removed for TF 2.0", "tensorflow-too-new"),
        ("Requires fvcore>=0.1.2", "dependency-mismatch"),
    ],
)
def test_a_stated_version_gives_the_direction(explained, words, code):
    assert explained(traceback(f"RuntimeError: {words}")).findings[0].code == code


@pytest.mark.parametrize(
    "words",
    [
        "The hook is already installed.",
        "No default context installed.",
        "A signature has to be given for the TF1 Hub format.",
        "The window requires length >= 2",
    ],
)
def test_words_that_only_resemble_a_need_give_no_cause(explained, words):
    assert explained(raised_by_a_package(f"ValueError: {words}")).verdict == "unrecognised"


@pytest.mark.parametrize(
    ("words", "older"),
    [
        (
            "\n`load_boston` has been removed from scikit-learn since version 1.2.",
            "scikit-learn<1.2",
        ),
        ("The function has been removed in MLflow 3.5.0.", "mlflow<3.5"),
        ("It was removed in version 9.1, and so it was removed in MLflow 3.5.0.", "mlflow<3.5"),
    ],
)
def test_a_stated_removal_gives_the_version_before_it(explained, words, older):
    found = explained(raised_by_a_package(f"ImportError: {words}")).findings[0]
    assert found.change.packages == (older,)


@pytest.mark.parametrize(
    ("error", "is_package"),
    [
        ("ValueError: regex is required", False),
        ("AssertionError: A schedule is required for decay", False),
        ("ValueError: The regex package is required", True),
        ("ImportError: regex is required", True),
    ],
)
def test_a_required_argument_is_not_the_package_of_that_name(explained, error, is_package):
    codes = [each.code for each in explained(traceback(error)).findings]
    assert ("package-missing" in codes) == is_package
