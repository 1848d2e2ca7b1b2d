"""A source archive whose setup.py fails, and the Python on which it may not."""

import sys

import pytest

from tests.faults.test_reasoning import traceback
from tests.support.registry import make_source_archive

OLD_MODE = "raise ValueError(\"invalid mode: 'rU'\")"


def build_failure(error):
    """As uv words it. The Python is in the paths."""
    frames = traceback(error, "run()", ("setuptools/build_meta.py", "exec(code, locals())"))
    quoted = "".join(f"      {line}\n" for line in frames.splitlines())
    return f"error: Failed to build `bunch==1.0.1`\n      [stderr]\n{quoted}"


@pytest.mark.parametrize(
    ("error", "python"),
    [
        ("ValueError: invalid mode: 'rU'", "<3.11"),
        ("ModuleNotFoundError: No module named 'imp'", "3.11"),
        ("AttributeError: module 'configparser' has no attribute 'SafeConfigParser'", "3.11"),
        ("ModuleNotFoundError: No module named 'numpy'", None),
        ("RuntimeError: no compiler", None),
    ],
)
def test_an_error_that_only_some_pythons_give_names_the_others(explained_in, error, python):
    cause = explained_in(build_failure(error), python="3.12").findings[0]
    assert (cause.code, cause.change.python) == ("source-build-failed", python)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="this Python takes that mode")
def test_the_lock_names_the_pythons_that_may_build_it(lock, registry):
    registry.add_file("bunch", *make_source_archive("bunch", "1.0", OLD_MODE))
    assert "to 3.10 does not give this error" in lock("--with", "bunch", status=3).said
