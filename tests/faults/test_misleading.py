"""Logs whose most familiar words are not the cause."""

import pytest

from tests.faults.test_reasoning import traceback

NOTICE = (
    "I tensorflow/core/common_runtime/executor.cc:1197] (DEBUG INFO) Executor start aborting: "
    "INVALID_ARGUMENT: You must feed a value for placeholder tensor 'Placeholder/_0'\n"
)
LAUNCH = "F random_op_gpu.h:227] Non-OK-status: Launch() status: Internal: invalid device function"


def in_prefixes(*prefixes):
    frames = [
        f'  File "{prefix}\\Lib\\site-packages\\{package}\\__init__.py", line 3, in <module>\n'
        for prefix, package in zip(prefixes, ("tensorflow", "numpy"), strict=True)
    ]
    error = "ImportError: cannot import name '_mklinit' from 'numpy'"
    return traceback("".join(frames) + error, "import tensorflow")


@pytest.mark.parametrize(
    "end",
    [
        "python(1,0x7) malloc: *** error for object 0x6: pointer being freed was not allocated",
        "zsh: abort train",
        "Segmentation fault (core dumped)",
    ],
)
def test_an_error_that_a_notice_quotes_does_not_explain_a_crash(explained, end):
    explanation = explained(NOTICE + end)
    assert explanation.verdict != "program" and explanation.error.line == end


def test_a_package_of_the_base_environment_has_leaked_only_at_the_end(explained):
    base, environment = "C:\\Anaconda3", "C:\\Anaconda3\\envs\\tf"
    assert explained(in_prefixes(environment, base)).findings[0].code == "package-leak"
    for prefixes in (base, environment), (environment, environment):
        assert explained(in_prefixes(*prefixes)).findings[0].code == "dependency-mismatch"


@pytest.mark.parametrize(("card", "code"), [("7.5", "wrong-cuda"), ("3.0", "no-kernel-image")])
def test_a_build_is_not_said_to_lack_code_that_all_builds_have(explained, card, code):
    assert explained(f"compute capability: {card})\n{LAUNCH}").findings[0].code == code


@pytest.mark.parametrize("name", ["losses.softmax_cross_entropy", "metrics.mean_iou"])
def test_a_name_of_tensorflow_1_is_found_behind_its_alias(explained, name):
    module, _, last = name.partition(".")
    log = f"AttributeError: module 'keras.api._v2.keras.{module}' has no attribute '{last}'"
    finding = explained(log).findings[0]
    assert finding.code == "tf1-code-on-tf2" and f"tensorflow.{name}" in finding.message


def test_an_import_that_needs_the_driver_is_fatal_and_offers_the_cpu(explained):
    finding = explained("ImportError: libcuda.so.1: cannot open shared object file").findings[0]
    assert (finding.severity, finding.command) == ("fatal", "tfenv create --from . --cpu")


@pytest.mark.parametrize(
    ("listed", "is_export", "is_certain"),
    [
        (["tensorflow-gpu==1.13"], False, True),
        (["vc=14"], True, True),
        (["tensorflow-gpu==1.13", "vc=14"], True, False),
    ],
)
def test_a_lone_tensorflow_that_conda_lacks_is_no_export(explained, listed, is_export, is_certain):
    log = "\n  - ".join(["Solving environment: failed\n\nResolvePackageNotFound:", *listed])
    finding = explained(log).findings[0]
    assert (finding.code == "foreign-platform-export") == is_export
    assert finding.is_certain == is_certain
