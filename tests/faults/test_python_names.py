"""Names of Python's own library. The errors are worded as real Pythons word them."""

import importlib
import subprocess
import sys

import pytest

from tests.faults.test_reasoning import traceback
from tests.support.failing import BARE_PYTHON, failure_of_program
from tfenv.faults.change import Change

CASES = [
    ("3.7", "AttributeError: module 'functools' has no attribute 'cached_property'", ">=3.8"),
    ("3.7", "ImportError: cannot import name 'prod' from 'math'", ">=3.8"),
    ("3.8", "ModuleNotFoundError: No module named 'zoneinfo'", ">=3.9"),
    ("3.8", "AttributeError: 'str' object has no attribute 'removeprefix'", ">=3.9"),
    ("3.8", "AttributeError: 'WindowsPath' object has no attribute 'is_relative_to'", ">=3.9"),
    ("3.9", "ImportError: cannot import name 'Self' from 'typing'", ">=3.11"),
    ("3.9", "AttributeError: module 'base64' has no attribute 'decodestring'", "3.8"),
    ("3.9", "AttributeError: 'array.array' object has no attribute 'tostring'", "3.8"),
    ("3.11", "AttributeError: module 'collections' has no attribute 'Mapping'", "3.9"),
    ("3.14", "AttributeError: module 'ast' has no attribute 'Str'", "3.13"),
    ("3.12", "AttributeError: module 'configparser' has no attribute 'SafeConfigParser'", "3.11"),
    ("3.13", "ModuleNotFoundError: No module named 'audioop'", "3.12"),
    ("3.20", "ModuleNotFoundError: No module named 'audioop'", "3.12"),
]


def on(python, error, *inner):
    return f"Python {python}\n{traceback(error, 'run()', *inner)}".replace("3.9/", f"{python}/")


@pytest.mark.parametrize(("python", "error", "cure"), CASES)
def test_the_python_that_has_the_name_is_offered(explained, python, error, cure):
    finding = explained(on(python, error)).findings[0]
    assert (finding.code, finding.change) == ("python-unsuitable", Change(python=cure))


def test_the_message_says_who_asked_and_which_pythons_have_it(explained):
    error = "AttributeError: module 'math' has no attribute 'prod'"
    finding = explained(on("3.7", error, ("einops/shapes.py", "math.prod(axes)"))).findings[0]
    assert finding.message == "The package einops uses math.prod, which is in Python 3.8 and later."
    assert finding.is_certain


@pytest.mark.parametrize("python", ["3.8", "3.14", "3.20"])
def test_no_move_is_offered_to_a_python_that_has_the_name(explained, python):
    error = "AttributeError: module 'importlib' has no attribute 'metadata'"
    assert not any(each.change for each in explained(on(python, error)).findings)


@pytest.mark.parametrize(
    "error",
    [
        "AttributeError: module 'string' has no attribute 'letters'",
        "ModuleNotFoundError: No module named 'httplib'",
        "AttributeError: 'dict' object has no attribute 'viewitems'",
    ],
)
def test_a_name_of_python_2_is_not_the_programs_bug_or_a_package(explained, error):
    assert explained(on("3.9", error)).findings[0].code == "python-2-code"


def test_a_package_that_gets_a_wrong_value_is_not_taken_for_python_2(explained):
    error = "AttributeError: 'str' object has no attribute 'decode'"
    log = on("3.9", error, ("requests/utils.py", "body.decode()"))
    assert "python-2-code" not in [each.code for each in explained(log).findings]


@pytest.mark.parametrize(
    "name", ["base64.decodestring", "itertools.batched", "typing.Self", "math.fma", "time.clock"]
)
def test_the_table_agrees_with_this_python(explained, name):
    module, _, last = name.partition(".")
    error = f"AttributeError: module '{module}' has no attribute '{last}'"
    findings = explained(on("{}.{}".format(*sys.version_info), error)).findings
    assert any(each.change for each in findings) != hasattr(importlib.import_module(module), last)


@pytest.mark.parametrize(("python", "is_hidden"), [("3.8", True), ("3.6", False)])
def test_a_backport_hides_the_library_only_of_a_later_python(explained, python, is_hidden):
    error = "AttributeError: module 'typing' has no attribute '_ClassVar'"
    finding = explained(on(python, error, ("dataclasses.py", "typing._ClassVar"))).findings[0]
    assert ("hides dataclasses" in finding.message) == is_hidden


@pytest.mark.parametrize("module", ["urllib.request", "concurrent.futures", "logging.handlers"])
def test_a_module_that_was_not_imported_is_the_program_s(explained, tmp_path, module):
    program = f"import {module.partition('.')[0]}\n{module}\n"
    explanation = explained(failure_of_program(program, tmp_path))
    assert explanation.verdict == "program"
    line = explanation.findings[0].advice.removeprefix("Add this line: ")
    subprocess.run([*BARE_PYTHON, "-c", f"{line}\n{program}"], check=True)
