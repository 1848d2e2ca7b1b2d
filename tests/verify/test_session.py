"""Verifying a TensorFlow that misbehaves, in a real child process."""

import sys

import pytest

from tfenv.verify import session


@pytest.fixture
def verify_module(tfenv, tmp_path, monkeypatch):
    def verify(source, *flags):
        (tmp_path / "tensorflow.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        return tfenv("verify", sys.executable, "--json", *flags)

    return verify


@pytest.mark.parametrize(
    ("source", "cause", "remedy"),
    [
        ("import os, signal; os.kill(os.getpid(), signal.SIGILL)", "killed by SIGILL", "AVX"),
        (
            "import os; print('F0000 00:00:1 1 a.cc:7] Check failed: x'); os.abort()",
            "SIGABRT after: Check failed: x",
            "tfenv create",
        ),
        ("raise SystemExit(0)", "ended with status 0", "tfenv create"),
        (
            "raise ImportError('Traceback:\\nImportError: libcublas.so.9.0: cannot open\\n\\nSee the guide')",
            "ImportError: libcublas.so.9.0: cannot open",
            "tfenv create",
        ),
        ("raise RuntimeError('CUDA_ERROR_OUT_OF_MEMORY')", "the GPU is busy", "other jobs"),
        (
            "import os\nwhile True: os.write(2, b'\\xff' * 65536)",
            "printed without end",
            "tfenv create",
        ),
    ],
)
def test_any_end_is_a_result(verify_module, monkeypatch, source, cause, remedy):
    monkeypatch.setattr(session, "_MOST_OUTPUT", 4 << 20)
    outcome = verify_module(source)
    assert (outcome.status, outcome.json["verdict"]) == (1, "failed")
    assert cause in outcome.json["cause"]
    assert remedy in outcome.json["remedy"]
    assert [check["status"] for check in outcome.json["checks"]] == ["failed"] + ["skipped"] * 11


def test_a_hang_is_explained_while_it_lasts_and_then_ended(verify_module, monkeypatch):
    monkeypatch.setattr(session, "_SECONDS_BEFORE_SLOW", 0.1)
    outcome = verify_module("import time; time.sleep(600)", "--timeout", "1")
    assert outcome.json["cause"] == "no answer within 1 seconds"
    assert outcome.err.count("Still importing TensorFlow") == 1


def test_a_build_that_links_the_driver_is_untested_without_one(verify_module):
    source = "raise ImportError('libcuda.so.1: cannot open shared object file')"
    outcome = verify_module(source)
    assert (outcome.status, outcome.json["verdict"]) == (0, "untested")
    assert verify_module(source, "--require-gpu").status == 1


@pytest.mark.parametrize(("aborts", "starts", "cause"), [(2, 3, "the real end"), (9, 4, "LLVM")])
def test_an_abort_by_chance_is_tried_again(verify_module, tmp_path, aborts, starts, cause):
    source = f"""
import os
with open({str(tmp_path / "starts")!r}, "a") as file:
    file.write(".")
    if file.tell() > {aborts}:
        raise ImportError("the real end")
print("LLVM ERROR: IMAGE_REL_AMD64_ADDR32NB relocation requires an ordered section layout")
os.abort()
"""
    report = verify_module(source).json
    assert cause in report["cause"]
    assert len((tmp_path / "starts").read_text()) == starts
