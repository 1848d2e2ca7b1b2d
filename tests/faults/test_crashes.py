"""Native crashes with the stack that faulthandler prints."""

import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.test_reasoning import SITE
from tfenv.base.tee import Tee

SEGFAULT = "Fatal Python error: Segmentation fault\n\n"
LOADER = ("<frozen importlib._bootstrap>", "_find_and_load")
MAIN = ("train.py", "<module>")
SESSION = (f"{SITE}/tensorflow/python/client/session.py", "_call_tf_sessionrun")


def thread(*frames, label="Current thread"):
    lines = [f'  File "{path}", line 7 in {function}\n' for path, function in frames]
    return "".join([f"{label} 0x00007f76599a8740 (most recent call first):\n", *lines, "\n"])


def importing(package):
    return LOADER, (f"{SITE}/{package}/__init__.py", "<module>"), LOADER


def causes(explanation):
    return [each.code for each in explanation.findings if each.is_cause]


@pytest.mark.parametrize(
    ("frames", "codes", "place"),
    [
        (
            importing("tensorflow"),
            ["native-library-clash", "mixed-tensorflow"],
            "imports tensorflow",
        ),
        (
            (*importing("pyarrow"), *importing("tensorflow")),
            ["native-library-clash", "dependency-mismatch"],
            "imports pyarrow",
        ),
        (
            [(f"{SITE}/h5py/_hl/files.py", "make_fid")],
            ["dependency-mismatch", "native-library-clash"],
            "inside h5py",
        ),
        ([SESSION], ["cudnn-runtime-mismatch", "native-library-clash"], "inside TensorFlow"),
        (
            [
                (f"{SITE}/tensorflow/python/framework/op_def_library.py", "_apply_op_helper"),
                ("<string>", "zero_out"),
            ],
            ["custom-op-abi"],
            "in a custom operation",
        ),
        (
            [(r"C:\env\lib\site-packages\tensorflow\python\lib\io\file_io.py", "_preread_check")],
            ["user-code"],
            "while TensorFlow opens a file",
        ),
    ],
)
def test_the_causes_that_fit_the_place(explained, frames, codes, place):
    explanation = explained(SEGFAULT + thread(*frames, MAIN))
    assert causes(explanation) == codes and explanation.is_open
    assert any(f"{place}, called from train.py, line 7." in f.message for f in explanation.findings)


def test_a_package_that_runs_as_a_program_is_not_being_imported(explained):
    runner = (f"{SITE}/rasa/__main__.py", "<module>"), ("<frozen runpy>", "_run_code")
    assert causes(explained(SEGFAULT + thread(SESSION, *runner)))[0] == "cudnn-runtime-mismatch"


def test_the_crashed_thread_counts_and_otherwise_the_main_one(explained):
    waiting, main = thread(MAIN, label="Thread"), thread(SESSION, MAIN, label="Thread")
    assert causes(explained(SEGFAULT + thread(("load.py", "read")) + main)) == []
    assert causes(explained(SEGFAULT + waiting + main))[0] == "cudnn-runtime-mismatch"
    assert explained(SEGFAULT + waiting + main).frames == ()


def test_the_line_that_tells_why_wins_over_a_long_stack(explained):
    why = "F ./tensorflow/core/util/cuda_launch_config.h:127] Check failed: count > 0\n"
    stack = thread(*[SESSION] * 90, MAIN)
    explanation = explained(f"{why}Fatal Python error: Aborted\n\n{stack}Aborted (core dumped)\n")
    assert explanation.error.number == 1


@given(st.sampled_from(["", "> ", "    ", "[rank0]: "]), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_a_pasted_stack_gives_the_same_answer(explained, prefix, ending):
    log = SEGFAULT + thread(*importing("pyarrow"), MAIN)
    pasted = "".join(f"{prefix}{line}{ending}" for line in log.splitlines())
    assert explained(pasted).frames == explained(log).frames != ()


@pytest.mark.skipif(sys.platform == "win32", reason="faulthandler is not switched on there")
def test_a_real_crash_in_the_programs_own_call_blames_no_package(explained, tmp_path):
    script = tmp_path / "crash.py"
    script.write_text("import ctypes\n\nctypes.string_at(0)\n")
    env = {k: v for k, v in os.environ.items() if k != "PYTHONFAULTHANDLER"}
    with Tee([sys.executable, str(script)], env, None, None, tmp_path) as tee:
        tee.wait()
    explanation = explained(tee.log().decode())
    assert explanation.verdict == "unrecognised"
    assert (explanation.frames[0].path, explanation.frames[0].line) == (str(script), 3)


QT = """0%|          | 0/3000 [00:00<?, ?it/s]qt.qpa.xcb: could not connect to display
qt.qpa.plugin: Could not load the Qt platform plugin "xcb" in "/env/cv2/qt/plugins" even though it was found.
This application failed to start because no Qt platform plugin could be initialized.

Available platform plugins are: xcb.

"""
FAILED_CHECK = (
    "F0000 00:00:1799096219.779613 25401 stream_executor.cc:234] Check failed: new_words == 1\n"
    "*** Check failure stack trace: ***\n"
    + "    @     0x7f5b1c0e3a44  absl::LogMessage::Flush()\n"
    * 40
)


@pytest.mark.parametrize(
    ("words", "reason"),
    [(QT, "connect to display"), (FAILED_CHECK, "new_words")],
    ids=["Qt", "absl"],
)
@pytest.mark.parametrize("stack", ["", "Fatal Python error: Aborted\n\n" + thread(MAIN)])
@pytest.mark.parametrize("shell", ["", "Aborted (core dumped)\n"])
def test_the_report_of_an_abort_does_not_hide_its_reason(explained, words, reason, stack, shell):
    reported = explained(words + stack + shell)
    shown = [each.line for each in reported.findings if each.is_cause] or [reported.error.line]
    assert reason in shown[0]
