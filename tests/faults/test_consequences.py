"""An error that only follows from one that the program went on after."""

import pytest

from tests.faults.test_reasoning import NO_GPU, traceback

NO_SESSION = traceback("AttributeError: module 'tensorflow' has no attribute 'Session'", "{}")
SAID = "Error loading model: Unrecognized keyword arguments: ['batch_shape']\n"
NO_MODEL = [
    traceback("NameError: name 'model' is not defined", "model.predict(x)"),
    traceback("AttributeError: 'NoneType' object has no attribute 'predict'", "model.predict(x)"),
    traceback("TypeError: 'NoneType' object is not callable", "y = self.model(x)"),
]


@pytest.mark.parametrize("last", NO_MODEL)
def test_the_step_that_failed_is_the_likely_cause(explained, last):
    assert explained(last).verdict == explained(NO_GPU + last).verdict == "program"
    found = explained(SAID + last)
    cause = found.findings[0]
    assert (cause.code, cause.is_certain, cause.number) == ("model-from-newer-keras", False, 1)
    assert found.error.line == last.splitlines()[-1]


@pytest.mark.parametrize(("name", "verdict"), [("sess", "environment"), ("rows", "program")])
def test_that_step_must_be_one_that_sets_the_value(explained, name, verdict):
    last = traceback(f"NameError: name '{name}' is not defined", f"print({name})")
    assert explained(NO_SESSION.format("sess = tf.Session()") + last).verdict == verdict


def test_one_missing_value_leads_to_the_next(explained):
    steps = ["loss = sess.run(y)", "losses = [loss]", "plot(losses)"]
    later = [
        traceback(f"NameError: name '{name}' is not defined", step)
        for name, step in zip(["sess", "loss", "losses"], steps, strict=True)
    ]
    assert explained("".join(later)).verdict == "program"
    log = NO_SESSION.format("tf.Session()") + "".join(later)
    assert explained(log).findings[0].code == "tf1-code-on-tf2"


def test_a_failed_import_leaves_any_name_unset(explained):
    first = traceback("ModuleNotFoundError: No module named 'tensorflow'", "import tensorflow")
    last = traceback("NameError: name 'np' is not defined", "np.ones(2)")
    assert explained(first + last).findings[0].code == "tensorflow-missing"
    assert explained(first + "a step\n" * 200 + last).verdict == "program"


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        ("Error loading model: the flux is out of phase\n", "unrecognised"),
        (traceback("RuntimeError: out of phase", "model = load()"), "unrecognised"),
        (traceback("FileNotFoundError: [Errno 2] No such file: 'm'", "model = load()"), "program"),
    ],
)
def test_after_an_unknown_error_the_program_is_only_a_guess(explained, first, verdict):
    assert explained(first + NO_MODEL[0]).verdict == verdict


@pytest.mark.parametrize(
    "first",
    [
        "AttributeError: 'MessageFactory' object has no attribute 'GetPrototype'\n",
        "ERROR: No matching distribution found for nothing\n",
        traceback("ModuleNotFoundError: No module named 'cv2'", "import cv2") + "$ python app.py\n",
    ],
)
def test_an_error_that_ended_no_step_of_this_run_is_not_blamed(explained, first):
    assert explained(first + NO_MODEL[0]).verdict == "program"
