"""Errors whose cure depends on whether the code is the project's, a package's or TensorFlow's."""

import pytest

from tests.faults.test_reasoning import traceback

TOO_OLD = "TypeError: Descriptors cannot be created directly."
TOO_NEW = "ImportError: cannot import name 'runtime_version' from 'google.protobuf'"
CHECK = ("google/protobuf/descriptor.py", "_message.Message._CheckCalledFromGeneratedFile()")


def of_package(package, error, release):
    frames = [(f"{package}/protos/a_pb2.py", "_descriptor.FieldDescriptor("), CHECK]
    return f"TensorFlow version: {release}\n" + traceback(error, f"import {package}", *frames)


@pytest.mark.parametrize(
    ("error", "release", "command", "advice"),
    [
        (TOO_OLD, "2.15.1", 'tfenv create --from . --with "protobuf<3.21"', "a later addon"),
        (TOO_OLD, "2.20.0", "tfenv create --from .", "does not take such a protobuf"),
        (TOO_NEW, "2.19.0", 'tfenv create --from . --with "protobuf>=5.27"', "an earlier addon"),
        (TOO_NEW, "2.15.1", "tfenv create --from .", "does not take such a protobuf"),
    ],
)
def test_another_package_s_generated_code(explained, error, release, command, advice):
    first = explained(of_package("addon", error, release)).findings[0]
    assert (first.code, first.command) == ("protobuf-mismatch", command)
    assert advice in first.advice


def test_tensorflow_s_own_generated_code_is_for_doctor(explained):
    first = explained(of_package("tensorflow", TOO_OLD, "2.4.4")).findings[0]
    assert (first.code, first.command) == ("protobuf-mismatch", "tfenv doctor --fix")


@pytest.mark.parametrize(
    ("path", "home"),
    [
        ("/data/repo/detector/bin/train.py", "/data/repo"),
        (r"D:\repo\detector\train.py", "repo"),
        ("detector/train.py", "Add . to"),
    ],
)
def test_a_script_inside_the_package_that_it_imports(explained, path, home):
    log = traceback("ModuleNotFoundError: No module named 'detector'", "from detector.a import b")
    found = explained(log.replace("train.py", path))
    assert found.verdict == "program" and home in found.findings[0].advice


def test_a_folder_with_the_name_of_a_known_package_proves_nothing(explained):
    log = traceback("ModuleNotFoundError: No module named 'yaml'", "from yaml.a import b")
    assert (
        explained(log.replace("train.py", "/data/yaml/a.py")).findings[0].code == "package-missing"
    )


def test_an_import_typed_at_the_prompt_is_not_a_circular_one(explained):
    log = "  File \"{}\", line 1, in <module>\nImportError: cannot import name 'HER'"
    (guess,) = explained(log.format("<stdin>")).findings
    assert (guess.code, guess.is_certain) == ("dependency-mismatch", False)
    assert explained(log.format("train.py")).verdict == "unrecognised"


def test_a_module_that_a_package_uses_is_not_the_project_s(explained):
    error = "AttributeError: module 'tinylog' has no attribute 'setup'"
    by_a_package = explained(traceback(error, "run()", ("trainer/loop.py", "tinylog.setup()")))
    assert by_a_package.findings[0].code == "dependency-mismatch"
    assert "trainer uses tinylog.setup" in by_a_package.findings[0].message
    assert explained(traceback(error, "tinylog.setup()")).verdict == "unrecognised"
