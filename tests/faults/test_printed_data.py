"""What a run that goes well prints, and reads like a fault."""

import pytest

from tests.faults.test_reasoning import traceback

STARTED = "I tensorflow/core/platform/cpu_feature_guard.cc:141] Your CPU supports instructions that"
STARTED += " this TensorFlow binary was not compiled to use: AVX2 FMA\n"
SIZE = "numpy.{} size changed, may indicate binary incompatibility. Expected 192, got 216"


@pytest.mark.parametrize(
    "line",
    [
        "3  Twelve feared killed in a storm",
        "job: unskilled",
        "Killed Bill is a review of a film",
        "Mean absolute error is: 0.5",
        "Testing set Mean Abs Error: 1.85 MPG",
        "Error: 0.0312",
        *(f"_bootstrap.py:219: RuntimeWarning: {SIZE.format(of)}" for of in ("dtype", "ufunc")),
    ],
)
def test_it_is_no_fault_and_hides_none(explained, line):
    assert explained(STARTED + line).verdict == "harmless"
    log = traceback("NameError: name 'rows' is not defined", "print(rows)")
    assert explained(f"{line}\n{log}\n{line}").verdict == "program"


@pytest.mark.parametrize(
    "line",
    [
        "Killed",
        "Killed: 9",
        "1/50 [>....] - ETA: 0:00:01Killed",
        "run.sh: line 31:  6521 Killed                  python train.py",
        "zsh: killed     python train.py",
        "[1]    4412 killed     python train.py",
        "Out of memory: Killed process 4412 (python)",
        "The process gets killed after one epoch.",
        "After one epoch it was killed.",
    ],
)
def test_a_process_that_is_killed_is_still_a_fault(explained, line):
    assert explained(STARTED + line).findings[0].code == "out-of-memory"


def test_numpys_warning_does_not_excuse_its_error(explained):
    words = SIZE.format("ufunc")
    log = f"RuntimeWarning: {words}\n{traceback(f'ValueError: {words}', 'import h5py')}"
    assert explained(log).findings[0].code == explained(words).findings[0].code
    assert explained(log).verdict == "environment"


def test_an_earlier_install_is_only_a_guess_for_an_unknown_error(explained):
    refusal = "ERROR: Invalid requirement: 'nets=0.4.0'\nHint: = is not a valid operator.\n"
    inner = "keras/engine/training.py", "raise ValueError(text)"
    log = refusal + traceback("ValueError: out of phase", "model.fit(x)", inner)
    assert explained(refusal).findings[0].is_certain
    assert explained(log).findings[0].code == explained(refusal).findings[0].code
    assert not explained(log).findings[0].is_certain


def test_memory_that_only_a_check_of_cudnn_lacks_is_no_fault(explained):
    line = "W tensorflow/core/kernels/conv_ops.cc:1014] Failed to allocate memory for {}"
    assert explained(line.format("convolution redzone checking; skipping")).verdict == "harmless"
    assert explained(line.format("the output")).findings[0].code == "out-of-memory"


@pytest.mark.parametrize(
    ("harmless", "real", "code"),
    [
        (
            "Failed to allocate memory for convolution redzone checking; skipping",
            "Failed to allocate memory for the output",
            "out-of-memory",
        ),
        (
            "RuntimeWarning: numpy.ndarray size changed, may indicate binary incompatibility",
            "Cannot start: numpy.ndarray size changed, may indicate binary incompatibility",
            "dependency-mismatch",
        ),
    ],
)
def test_a_harmless_line_does_not_hide_a_fault_in_the_same_words(explained, harmless, real, code):
    first = explained(f"{harmless}\n{real}").findings[0]
    assert (first.code, first.number) == (code, 2)


def test_an_earlier_full_disk_does_not_hide_a_full_card(explained):
    warning = "UserWarning: [Errno 28] No space left on device. joblib will operate in serial mode"
    log = traceback("ResourceExhaustedError: Graph execution error:", "model.fit(x)")
    assert explained(f"{warning}\n{log}").findings[0].code == "out-of-memory"


def test_tensorflow_that_runs_is_not_missing(explained):
    line = "None of PyTorch, TensorFlow >= 2.0, or Flax have been found. Models won't be available."
    assert explained(line).findings[0].code == "tensorflow-missing"
    assert explained(f"{line}\n2024-01-01 10:00:00.000000: {STARTED}").verdict == "harmless"
