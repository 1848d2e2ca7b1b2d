"""An error as Streamlit, Django, reticulate or VS Code shows it gets Python's own answer."""

import pytest

from tests.faults.test_reasoning import SITE

OWN = '  File "app.py", line 9, in <module>\n    {}\n'
IN_PACKAGE = f'  File "{SITE}/librosa/util.py", line 3, in <module>\n    import numba.decorators\n'
ERRORS = [
    ([OWN.format("modle.fit(x)")], "NameError", "name 'modle' is not defined"),
    ([OWN.format("model.metrics_names.index('acc')")], "ValueError", "'acc' is not in list"),
    (
        [OWN.format("import librosa"), IN_PACKAGE],
        "ModuleNotFoundError",
        "No module named 'numba.decorators'",
    ),
    ([OWN.format("self.units = units")], "AttributeError", "can't set attribute"),
]
PAGES = {
    "streamlit": "{kind}: {message}\nTraceback:\n{frames}",
    "reticulate": "Error in py_call_impl(callable) : \n  {kind}: {message}\n\n"
    "Detailed traceback: \n{frames}",
    "django": "Traceback (most recent call last):\n{frames}\nException Type: {kind} at /predict/\n"
    "Exception Value: {message}",
    "vs code": "Exception has occurred: {kind}\n{message}\n{backwards}{kind}: {message}",
    "older vs code": "Exception has occurred: {kind}\n{message}\n{backwards}",
}
PLAIN = "Traceback (most recent call last):\n{frames}{kind}: {message}"


def shown(page, frames, kind, message):
    forwards, backwards = "".join(frames), "".join(reversed(frames))
    return page.format(frames=forwards, backwards=backwards, kind=kind, message=message)


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("error", ERRORS)
def test_the_cause_is_the_same(explained, page, error):
    log = shown(PAGES[page], *error)
    found, plain = explained(log), explained(shown(PLAIN, *error))
    assert found.verdict == plain.verdict != "unrecognised"
    assert found.findings[0].message == plain.findings[0].message
    assert error[-1] in log.splitlines()[found.error.number - 1]


def test_the_last_line_that_vs_code_shows_may_only_have_called_a_package(explained):
    error = ([OWN.format("train(data)")], "IndexError", "list index out of range")
    assert explained(shown(PLAIN, *error)).verdict == "program"
    assert explained(shown(PAGES["vs code"], *error)).verdict == "unrecognised"
